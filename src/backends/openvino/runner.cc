#include "backends/openvino/runner.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "backends/feed/feed.h"
#include "backends/feed/support.h"
#include "backends/openvino/context.h"

namespace hearth::openvino {
namespace {

using Port = ov::Output<const ov::Node>;

/// A request for one compiled model, and what goes to which of its ports.
struct Request {
  struct CrossPort {
    Port port;
    const graph::State* cache;
    std::size_t part;
  };

  Request(ov::InferRequest created, const graph::Graph& graph) : request(std::move(created)) {
    const ov::CompiledModel model = request.get_compiled_model();
    std::map<std::string, Port> ports;
    for (const auto& side : {model.outputs(), model.inputs()}) {
      for (const Port& port : side) {
        for (const std::string& name : port.get_names()) ports[name] = port;
      }
    }
    for (const feed::Array& array : feed::arrays_of(graph)) {
      if (const auto found = ports.extract(array.name(graph))) arrays.emplace_back(array, found.mapped());
    }
    for (const graph::Node& node : graph.nodes()) {
      const auto* state = std::get_if<graph::State>(&node.operation);
      if (state == nullptr) continue;
      if (const auto found = ports.extract(recurrent_name(*state))) recurrent.emplace_back(state, found.mapped());
      for (std::size_t part = 0; part < kCrossParts.size(); ++part) {
        if (const auto found = ports.extract(cross_name(*state, kCrossParts[part])))
          cross.push_back({found.mapped(), state, part});
      }
    }
  }

  ov::InferRequest request;
  std::vector<std::pair<feed::Array, Port>> arrays;
  std::vector<std::pair<const graph::State*, Port>> recurrent;
  std::vector<CrossPort> cross;
};

/// Runs each context's rows by themselves, since a model takes one context's tensors.
class Runner final : public graph::Runner {
 public:
  Runner(Compiler& compiler, int index)
      : compiler_(compiler), index_(index), graph_(compiler.module().graphs.at(index)), feed_(graph_) {
    if (compiler.has_static_shapes()) shapes_.emplace(graph_);
    for (std::size_t group = 0; group < compiler.slot_groups().size(); ++group) {
      if (compiler.slot_groups()[group].is_used_by[index]) slot_groups_.push_back(group);
    }
  }

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    feed_.bind(batch);
    const int max_rows = shapes_ ? shapes_->max_rows() : std::numeric_limits<int>::max();
    for (const feed::Piece& piece : feed_.cut(max_rows, /*may_mix_contexts=*/false)) {
      if (batch.checkpoint) batch.checkpoint();
      feed::on_device(compiler_.device_name(), [&] { infer(piece); });
    }
    return feed_.outputs();
  }

 private:
  void infer(const feed::Piece& piece) {
    const graph::Extents extents = shapes_ ? shapes_->padded(feed_.extents_of(piece)) : feed_.extents_of(piece);
    auto& [request, arrays, recurrent, cross] = request_for(shapes_ ? extents : graph::Extents());
    auto* context = static_cast<Context*>(piece.context);
    for (const auto& [array, port] : arrays)
      set(request.get_tensor(port), port, feed_.values_of(array, piece, extents));
    feed_.mark_cross_caches(piece, extents);
    for (const auto& [port, cache, part] : cross)
      request.set_tensor(port, context->cross_cache(*cache, context->cross_rows)[part]);
    for (const std::size_t group : slot_groups_)
      request.set_tensor(past_name(group), context->past(group, extents.cache_slots));

    request.infer();

    for (const std::size_t group : slot_groups_)
      context->store(group, feed_.slots_of(piece), request.get_tensor(fresh_name(group)));
    for (const auto& [state, port] : recurrent) {
      ov::Tensor next = request.get_tensor(port);
      context->recurrent[state->name].assign(next.data<float>(), next.data<float>() + next.get_size());
    }
    for (std::size_t output = 0; output < graph_.outputs().size(); ++output) {
      ov::Tensor tensor = request.get_tensor(output_name(output));
      feed_.take_output(output, piece, tensor.data<float>(), tensor.get_shape().back());
    }
  }

  Request& request_for(const graph::Extents& extents) {
    const auto found = requests_.find(extents);
    if (found != requests_.end()) return found->second;
    return requests_.try_emplace(extents, compiler_.create_request(index_, extents), graph_).first->second;
  }

  /// Fills the request's own tensor, which is in the memory that its device reads fastest.
  static void set(ov::Tensor tensor, const Port& port, feed::Values values) {
    if (port.get_partial_shape().is_dynamic()) {
      ov::Shape shape(port.get_partial_shape().size(), 1);
      shape.back() = values.columns;
      if (shape.size() > 1) shape[shape.size() - 2] = values.rows();
      tensor.set_shape(shape);
    }
    if (values.indices.empty()) {
      std::ranges::copy(values.reals, tensor.data<float>());
      return;
    }
    // A static shape has room to select every row.
    values.indices.resize(tensor.get_size());
    std::ranges::copy(values.indices, tensor.data<int>());
  }

  Compiler& compiler_;
  int index_;
  const graph::Graph& graph_;
  feed::Feed feed_;
  /// Absent where shapes are dynamic.
  std::optional<graph::StaticShapes> shapes_;
  std::vector<std::size_t> slot_groups_;
  std::map<graph::Extents, Request> requests_;
};

}  // namespace

std::unique_ptr<graph::Runner> create_runner(Compiler& compiler, int graph) {
  return std::make_unique<Runner>(compiler, graph);
}

}  // namespace hearth::openvino
