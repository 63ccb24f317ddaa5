#include "backends/openvino/runner.h"

#include <algorithm>
#include <numeric>

#include "backends/openvino/context.h"

namespace hearth::openvino {
namespace {

/// Runs each context's rows by themselves, since a model takes one context's tensors.
class Runner final : public graph::Runner {
 public:
  Runner(Compiler& compiler, int index)
      : compiler_(compiler), index_(index), graph_(compiler.module().graphs.at(index)) {
    for (const graph::Value output : graph_.outputs()) {
      const int width = graph_[output].shape.width;
      outputs_.push_back({nullptr, width, width});
    }
    values_.resize(outputs_.size());
  }

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    if (compiler_.has_static_shapes() && shapes_.empty())
      shapes_ = graph::make_static_shapes(graph_, compiler_.module().context);
    feed::on_device(compiler_.device_name(),
                    [&] { graph_.find<graph::Features>() != nullptr ? encode(batch) : decode(batch); });
    return outputs_;
  }

 private:
  void encode(const graph::Batch& batch) {
    const graph::Extents extents = begin({.rows = batch.sequences[0].rows}, batch);
    const feed::Window window = feed::window_of(graph_, batch, extents.rows);
    const std::size_t rows = window.rows();
    const std::size_t frames = extents.rows;
    set("features", window.features, {1, frames, window.features.size() / frames});
    set("positions", window.positions, {1, rows});
    set("bias", window.bias, {1, 1, 1, rows});
    set("kept", window.kept, {1, rows, 1});
    set("substitutes", window.substitutes, {1, rows, window.substitutes.size() / rows});
    if (auto* context = static_cast<Context*>(window.context)) {
      context->begin_window(window.bias);
      bind_memory(*context);
    }
    request_->infer();
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      make_room(output, rows);
      for (std::size_t row = 0; row < rows; ++row) take_row(output, row, row);
    }
  }

  void decode(const graph::Batch& batch) {
    const std::vector<feed::Token> tokens = feed::tokens_of(graph_, compiler_.module().context, batch);
    for (std::size_t output = 0; output < outputs_.size(); ++output)
      make_room(output, is_selected(output) ? batch.selected_rows.size() : tokens.size());
    for (const feed::Tokens run : feed::runs_of(tokens, shapes_.empty() ? tokens.size() : shapes_.back().rows)) {
      const int first = static_cast<int>(run.data() - tokens.data());
      const auto is_here = [&](int row) { return row >= first && row < first + std::ssize(run); };
      std::vector<int> selected;
      for (const int row : batch.selected_rows) {
        if (is_here(row) && std::ranges::count(selected, row - first) == 0) selected.push_back(row - first);
      }
      infer(run, selected, batch);
      for (std::size_t output = 0; output < outputs_.size(); ++output) {
        if (!is_selected(output)) {
          for (std::size_t row = 0; row < run.size(); ++row) take_row(output, row, first + row);
          continue;
        }
        for (std::size_t place = 0; place < batch.selected_rows.size(); ++place) {
          const int row = batch.selected_rows[place];
          if (is_here(row)) take_row(output, std::ranges::find(selected, row - first) - selected.begin(), place);
        }
      }
    }
  }

  void infer(feed::Tokens run, std::vector<int> selected, const graph::Batch& batch) {
    auto& context = *static_cast<Context*>(run[0].context);
    const graph::Extents extents =
        begin({static_cast<int>(run.size()), static_cast<int>(context.bias().size()), feed::slots_used(run)}, batch);
    const std::size_t rows = extents.rows;
    std::vector<int> ids(rows);
    std::vector<int> positions(rows);
    // The keys of the run's own rows come after the cache's.
    std::vector<int> columns(extents.cache_slots);
    std::iota(columns.begin(), columns.end(), 0);
    for (int row = 0; row < std::ssize(run); ++row) {
      ids[row] = run[row].id;
      positions[row] = run[row].position();
      columns[run[row].slot()] = extents.cache_slots + row;
    }
    const std::size_t keys = extents.cache_slots + rows;
    std::vector<float> mask = feed::mask_of(run, static_cast<int>(keys), [&](int slot) { return columns[slot]; });
    mask.resize(rows * keys);
    selected.resize(shapes_.empty() ? std::max<std::size_t>(selected.size(), 1) : rows);

    set("tokens", ids, {1, rows});
    set("positions", positions, {1, rows});
    set("selected", selected, {selected.size()});
    set(kMask, mask, {1, 1, rows, keys});
    set("bias", context.bias(), {1, 1, 1, context.bias().size()});
    request_->set_tensor(kPast, context.past(extents.cache_slots));
    bind_memory(context);
    request_->infer();
    context.store(run, request_->get_tensor(kFresh));
  }

  /// Chooses the model for a run of this size, and returns the size to pad it to.
  graph::Extents begin(const graph::Extents& size, const graph::Batch& batch) {
    if (batch.checkpoint) batch.checkpoint();
    const auto fixed = std::ranges::find_if(shapes_, [&](const graph::Extents& each) { return each.holds(size); });
    if (!shapes_.empty() && fixed == shapes_.end()) fail<std::out_of_range>("no static shape holds {} rows", size.rows);
    const graph::Extents extents = shapes_.empty() ? graph::Extents() : *fixed;
    request_ = &requests_[extents];
    if (!*request_) *request_ = compiler_.create_request(index_, extents);
    return shapes_.empty() ? size : extents;
  }

  /// The request's own tensors are in memory that its device reads fastest.
  template <typename Element>
  void set(const char* name, const std::vector<Element>& values, const ov::Shape& shape) {
    ov::Tensor tensor = request_->get_tensor(name);
    tensor.set_shape(shape);
    std::ranges::copy(values, tensor.data<Element>());
  }

  void bind_memory(const Context& context) {
    for (std::size_t index = 0; index < context.memory().size(); ++index)
      request_->set_tensor(memory_name(index), context.memory()[index]);
  }

  bool is_selected(std::size_t output) const { return graph_[graph_.outputs()[output]].shape.selected; }

  void make_room(std::size_t output, std::size_t rows) {
    values_[output].resize(rows * outputs_[output].width);
    outputs_[output].data = values_[output].data();
  }

  /// Scores are only as wide as the memory is long.
  void take_row(std::size_t output, std::size_t from, std::size_t to) {
    ov::Tensor tensor = request_->get_tensor(output_name(output));
    const std::size_t width = tensor.get_shape().back();
    std::copy_n(tensor.data<float>() + from * width, width, outputs_[output].row(static_cast<int>(to)).begin());
  }

  Compiler& compiler_;
  int index_;
  const graph::Graph& graph_;
  /// Empty where shapes are dynamic.
  std::vector<graph::Extents> shapes_;
  std::map<graph::Extents, ov::InferRequest> requests_;
  ov::InferRequest* request_ = nullptr;
  std::vector<std::vector<float>> values_;
  std::vector<graph::Output> outputs_;
};

}  // namespace

std::unique_ptr<graph::Runner> create_runner(Compiler& compiler, int graph) {
  return std::make_unique<Runner>(compiler, graph);
}

}  // namespace hearth::openvino
