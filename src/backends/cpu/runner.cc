#include "backends/cpu/runner.h"

#include <map>

#include "backends/cpu/buffer_plan.h"
#include "backends/cpu/step.h"

namespace hearth::cpu {
namespace {

using graph::Value;

class Runner final : public graph::Runner {
 public:
  Runner(const graph::Graph& graph, Workshop shop)
      : graph_(graph),
        shop_(std::move(shop)),
        plan_(plan_buffers(graph)),
        buffers_(plan_.buffers),
        values_(graph.size()) {
    for (Value value = 0; value < graph.size(); ++value) {
      values_[value].width = graph[value].shape.width;
      values_[value].layout = &layouts_[graph[value].shape.stride];
    }
  }

  std::span<const graph::Output> run(const graph::Batch& batch) override {
    for (auto& [stride, layout] : layouts_) layout.assign(batch.sequences, stride);
    graph::find_token_groups(batch, shop_.groups);
    for (Value value = 0; value < graph_.size(); ++value) {
      if (batch.checkpoint) batch.checkpoint();
      place(value, batch);
      const graph::Node& node = graph_[value];
      if (values_[value].rows == 0) continue;
      Step step{shop_, batch, {}, values_[value]};
      for (std::size_t port = 0; port < node.inputs.size(); ++port) step.inputs.at(port) = &values_[node.inputs[port]];
      std::visit([&](const auto& operation) { cpu::run(operation, step); }, node.operation);
    }
    outputs_.clear();
    for (const Value value : graph_.outputs()) {
      outputs_.push_back({values_[value].floats.data, values_[value].floats.stride, values_[value].width});
    }
    return outputs_;
  }

 private:
  void place(Value value, const graph::Batch& batch) {
    const graph::Node& node = graph_[value];
    Activations& activations = values_[value];
    activations.rows = node.shape.selected ? static_cast<int>(batch.selected_rows.size()) : activations.layout->size();
    if (const auto* columns = std::get_if<graph::Columns>(&node.operation)) {
      static_cast<kernels::Destination&>(activations) = values_[node.inputs[0]].from(0, columns->first);
      return;
    }
    const auto [float_buffer, operand_buffer, by_head] = plan_.placements[value];
    const std::size_t spans = static_cast<std::size_t>(activations.rows) * activations.tiles();
    if (float_buffer != Placement::kNone) {
      buffers_[float_buffer].reserve(spans * kernels::kTile * sizeof(float));
      auto* data = buffers_[float_buffer].data<float>();
      activations.floats = by_head ? kernels::Rows{data, kernels::kTile, activations.rows * kernels::kTile}
                                   : kernels::Rows{data, activations.tiles() * kernels::kTile};
    }
    if (operand_buffer != Placement::kNone) {
      buffers_[operand_buffer].reserve(spans * shop_.kernels.span_bytes());
      activations.operand = {buffers_[operand_buffer].data(), activations.rows, 0, shop_.weights.blocks_are_mixed()};
    }
  }

  const graph::Graph& graph_;
  Workshop shop_;
  BufferPlan plan_;
  std::vector<Buffer> buffers_;
  std::map<int, BatchLayout> layouts_;
  std::vector<Activations> values_;
  std::vector<graph::Output> outputs_;
};

}  // namespace

std::unique_ptr<graph::Runner> create_runner(const graph::Graph& graph, Workshop shop) {
  return std::make_unique<Runner>(graph, std::move(shop));
}

}  // namespace hearth::cpu
