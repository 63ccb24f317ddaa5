#include "backends/cpu/runner.h"

#include <map>

#include "backends/cpu/buffer_plan.h"
#include "graph/bound_inputs.h"

namespace hearth::cpu {
namespace {

using graph::Value;

class Runner final : public graph::Runner {
 public:
  Runner(const graph::Graph& graph, const StateLayout& states, ExecutionContext exec)
      : graph_(graph),
        exec_(std::move(exec)),
        inputs_(graph),
        plan_(plan_buffers(graph)),
        buffers_(plan_.buffers),
        values_(graph.size()) {
    for (Value value = 0; value < graph.size(); ++value) {
      const graph::Node& node = graph[value];
      Activations& activations = values_[value];
      activations.width = node.shape.width;
      activations.layout = &layouts_[node.shape.stride];
      if (node.is<graph::State>()) activations.state = &states.find(node.as<graph::State>());
      if (plan_.placements[value].is_inlined) {
        activations.inlined = &node.as<graph::Convolution>();
        activations.inlined_input = &values_[node.inputs[0]];
      }
      if (node.is<graph::StoreCrossCache>() && (cross_stride_ == 0 || node.shape.stride < cross_stride_))
        cross_stride_ = node.shape.stride;
    }
  }

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    inputs_.bind(batch);
    exec_.matmuls = 0;
    for (auto& [stride, layout] : layouts_) layout.assign(batch.sequences, stride);
    if (cross_stride_ != 0) {
      for (const BatchLayout::Run& sequence : layouts_[cross_stride_].sequences())
        sequence.context->reset_cross_caches(sequence.rows);
    }
    for (Value value = 0; value < graph_.size(); ++value) {
      if (batch.checkpoint) batch.checkpoint();
      place(value);
      if (values_[value].rows == 0 || values_[value].inlined != nullptr) continue;
      const graph::Node& node = graph_[value];
      Step step{exec_, batch, {}, values_[value]};
      for (std::size_t port = 0; port < node.inputs.size(); ++port)
        step.inputs.at(port) = node.inputs[port] != graph::kNone ? &values_[node.inputs[port]] : nullptr;
      std::visit([&](const auto& operation) { cpu::run(operation, step); }, node.operation);
    }
    outputs_.clear();
    for (const Value value : graph_.outputs()) {
      outputs_.push_back({values_[value].floats.data, values_[value].floats.stride, values_[value].width});
    }
    return outputs_;
  }

 private:
  /// Finds the value's size in this run, and makes room for it.
  void place(Value value) {
    const graph::Node& node = graph_[value];
    Activations& activations = values_[value];
    activations.rows = node.shape.list != graph::kNone ? inputs_.rows(node.shape) : activations.layout->size();
    if (node.is<graph::Input>()) {
      activations.bound_reals = inputs_.reals(value);
      activations.indices = inputs_.indices(value);
    } else if (const auto* columns = std::get_if<graph::Columns>(&node.operation)) {
      static_cast<kernels::Destination&>(activations) = values_[node.inputs[0]].from(0, columns->first);
      return;
    }
    const Placement& placement = plan_.placements[value];
    const std::size_t spans = static_cast<std::size_t>(activations.rows) * activations.tiles();
    if (placement.float_buffer != Placement::kNone) {
      Buffer& buffer = buffers_[placement.float_buffer];
      buffer.reserve(spans * kernels::kTile * sizeof(float));
      activations.floats = placement.by_head
                               ? kernels::Rows{buffer.data<float>(), kernels::kTile, activations.rows * kernels::kTile}
                               : kernels::Rows{buffer.data<float>(), activations.tiles() * kernels::kTile};
    }
    if (placement.operand_buffer != Placement::kNone) {
      Buffer& buffer = buffers_[placement.operand_buffer];
      buffer.reserve(spans * exec_.operand_span_bytes());
      activations.operand = {buffer.data(), activations.rows, 0, exec_.operand_form};
    }
  }

  const graph::Graph& graph_;
  ExecutionContext exec_;
  graph::BoundInputs inputs_;
  BufferPlan plan_;
  std::vector<Buffer> buffers_;
  std::map<int, BatchLayout> layouts_;
  /// The stride of the longest value that goes into a cross cache, or 0 if the graph fills none.
  int cross_stride_ = 0;
  std::vector<Activations> values_;
  std::vector<graph::Output> outputs_;
};

}  // namespace

std::unique_ptr<graph::Runner> create_runner(const graph::Graph& graph, const StateLayout& states,
                                             ExecutionContext exec) {
  return std::make_unique<Runner>(graph, states, std::move(exec));
}

}  // namespace hearth::cpu
