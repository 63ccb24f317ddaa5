#include "backends/openvino/request.h"

#include <algorithm>
#include <numeric>

namespace hearth::openvino {
namespace {

feed::Values consecutive_indices(int first, int count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return {count, {}, std::move(indices)};
}

}  // namespace

Request::Request(Compiler& compiler, int index, const Variant& variant)
    : compiler_(compiler),
      variant_(variant),
      outputs_(compiler.module().graphs.at(index).outputs().size()),
      request_(compiler.create_request(index, variant)),
      contexts_(variant.contexts) {
  const graph::Graph& graph = compiler.module().graphs[index];
  const ov::CompiledModel model = request_.get_compiled_model();
  std::map<std::string, Port> ports;
  for (const auto& side : {model.outputs(), model.inputs()}) {
    for (const Port& port : side) {
      for (const std::string& name : port.get_names()) ports[name] = port;
    }
  }
  // Several nodes may share a port, which only the first of them gets.
  const auto take = [&](const std::string& name) {
    const auto found = ports.extract(name);
    return found ? std::optional(found.mapped()) : std::nullopt;
  };

  all_rows_ = take(kAllRows);
  for (int context = 0; context < variant.contexts; ++context) {
    ContextPorts& own = contexts_[context];
    own.rows = take(of_context(kContextRows, context));
    for (const feed::Array& array : feed::arrays_of(graph)) {
      if (const auto port = take(of_context(array.name(graph), context)))
        (array.kind == feed::Array::Kind::past_mask ? own.masks : arrays_).emplace_back(array, *port);
    }
    for (std::size_t group = 0; group < compiler.slot_groups().size(); ++group) {
      if (const auto port = take(of_context(past_name(group), context))) own.pasts[group] = *port;
    }
    for (const graph::Node& node : graph.nodes()) {
      const auto* state = std::get_if<graph::State>(&node.operation);
      if (state == nullptr) continue;
      if (const auto port = take(recurrent_name(*state))) recurrent_.emplace_back(state, *port);
      for (std::size_t part = 0; part < kCrossParts.size(); ++part) {
        if (const auto port = take(of_context(cross_name(*state, kCrossParts[part]), context)))
          own.cross.push_back({*port, state, part});
      }
    }
  }
}

void Request::infer(feed::Feed& feed, std::span<const feed::Piece> pieces) {
  const int first = pieces.front().first;
  const bool is_mixed = pieces.size() > 1;
  const feed::Piece whole =
      is_mixed ? feed::Piece{nullptr, first, pieces.back().first + pieces.back().rows - first} : pieces.front();
  const graph::Extents extents = is_mixed ? graph::Extents{.rows = whole.rows} : extents_of(feed, whole);
  for (const auto& [array, port] : arrays_) fill(port, feed.values_of(array, whole, extents));
  if (all_rows_) fill(*all_rows_, consecutive_indices(0, whole.rows));
  feed.mark_cross_caches(whole, extents);
  for (std::size_t index = 0; index < contexts_.size(); ++index) {
    if (index < pieces.size()) {
      bind_context(contexts_[index], feed, pieces[index], pieces[index].first - first);
    } else {
      bind_unused(contexts_[index]);
    }
  }

  request_.infer();

  for (const auto& [group, port] : contexts_.front().pasts) {
    const ov::Tensor fresh = request_.get_tensor(fresh_name(group));
    for (const feed::Piece& piece : pieces)
      static_cast<Context*>(piece.context)->store(group, feed.slots_of(piece), fresh, piece.first - first);
  }
  for (const auto& [state, port] : recurrent_) {
    ov::Tensor next = request_.get_tensor(port);
    whole.context->recurrent[state->name].assign(next.data<float>(), next.data<float>() + next.get_size());
  }
  for (std::size_t output = 0; output < outputs_; ++output) {
    ov::Tensor tensor = request_.get_tensor(output_name(output));
    feed.take_output(output, whole, tensor.data<float>(), tensor.get_shape().back());
  }
}

void Request::bind_context(ContextPorts& ports, const feed::Feed& feed, const feed::Piece& piece, int first_row) {
  const graph::Extents extents = extents_of(feed, piece);
  auto* context = static_cast<Context*>(piece.context);
  ports.is_unused = false;
  if (ports.rows) fill(*ports.rows, consecutive_indices(first_row, piece.rows));
  for (const auto& [array, port] : ports.masks) fill(port, feed.values_of(array, piece, extents));
  for (const auto& [port, cache, part] : ports.cross)
    request_.set_tensor(port, context->cross_cache(*cache, context->cross_rows)[part]);
  for (const auto& [group, port] : ports.pasts) request_.set_tensor(port, context->past(group, extents.cache_slots));
}

/// The first row attends to caches of one row of zeros, which costs next to nothing, and the model drops the result.
void Request::bind_unused(ContextPorts& ports) {
  if (ports.is_unused) return;
  if (ports.rows) fill(*ports.rows, consecutive_indices(0, 1));
  for (const auto& [array, port] : ports.masks) fill(port, {2, {0, 0}});
  for (const auto& [port, cache, part] : ports.cross)
    request_.set_tensor(port, compiler_.allocate_zeros(cross_shape<ov::Shape>(*cache, kCrossParts[part], 1)));
  for (const auto& [group, port] : ports.pasts)
    request_.set_tensor(port, compiler_.allocate_zeros(compiler_.slot_groups()[group].shape<ov::Shape>(1)));
  ports.is_unused = true;
}

/// Fills the request's own tensor, which is in the memory that its device reads fastest.
void Request::fill(const Port& port, feed::Values values) {
  ov::Tensor tensor = request_.get_tensor(port);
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

graph::Extents Request::extents_of(const feed::Feed& feed, const feed::Piece& piece) const {
  return compiler_.has_static_shapes() ? variant_.extents : feed.extents_of(piece);
}

}  // namespace hearth::openvino
