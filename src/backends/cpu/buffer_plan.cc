#include "backends/cpu/buffer_plan.h"

#include <cstdlib>

#include "backends/cpu/convolution_kind.h"

namespace hearth::cpu {
namespace {

using graph::Value;

/// The last node that reads each form of a value, or -1.
struct LastReads {
  Value floats = -1;
  Value operand = -1;
  bool only_by_head = true;
  int count = 0;
};

Value owner_of(const graph::Graph& graph, Value value) {
  while (graph[value].is<graph::Columns>()) value = graph[value].inputs[0];
  return value;
}

bool is_convolution(const graph::Node& node, ConvolutionKind kind) {
  return node.is<graph::Convolution>() && kind_of(node.as<graph::Convolution>()) == kind;
}

bool multiplies_first_input(const graph::Node& node) {
  return node.is<graph::Linear, graph::GatedLinear, graph::Logits>() ||
         is_convolution(node, ConvolutionKind::pointwise);
}

/// The kernels of the slot and paged caches take a head as one run of floats. The others go tile by tile.
bool reads_by_tile(const graph::Node& node) {
  return node.is<graph::StoreCrossCache>() ||
         (node.is<graph::Attention>() && graph::AttentionInputs::of(node.inputs).cache == graph::kNone);
}

std::vector<LastReads> find_last_reads(const graph::Graph& graph) {
  std::vector<LastReads> reads(graph.size());
  for (Value reader = 0; reader < graph.size(); ++reader) {
    const graph::Node& node = graph[reader];
    if (owner_of(graph, reader) != reader) continue;
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      if (node.inputs[port] == graph::kNone || graph[node.inputs[port]].shape.element != graph::Element::real) continue;
      LastReads& last = reads[owner_of(graph, node.inputs[port])];
      (port == 0 && multiplies_first_input(node) ? last.operand : last.floats) = reader;
      last.only_by_head &= reads_by_tile(node);
      ++last.count;
    }
  }
  for (const Value output : graph.outputs()) {
    LastReads& last = reads[owner_of(graph, output)];
    last.floats = graph.size();
    last.only_by_head = false;
    ++last.count;
  }
  return reads;
}

bool can_inline(const graph::Graph& graph, Value value, const LastReads& reads) {
  const Value reader = value + 1;
  if (reads.count != 1 || reads.floats != reader || reader == graph.size()) return false;
  return is_convolution(graph[value], ConvolutionKind::one_channel) &&
         is_convolution(graph[reader], ConvolutionKind::depthwise) &&
         graph[reader].as<graph::Convolution>().bands == graph[value].as<graph::Convolution>().output_bands();
}

class BufferPool {
 public:
  /// The free buffer nearest in size, or a new one.
  int take(Value now, Value until, int size) {
    int best = Placement::kNone;
    for (int index = 0; index < count(); ++index) {
      const auto distance = [&](int other) { return std::abs(buffers_[other].size - size); };
      if (buffers_[index].busy_until < now && (best < 0 || distance(index) < distance(best))) best = index;
    }
    if (best < 0) {
      best = count();
      buffers_.emplace_back();
    }
    buffers_[best].size = std::max(buffers_[best].size, size);
    return keep(best, until);
  }

  int keep(int buffer, Value until) {
    buffers_[buffer].busy_until = until;
    return buffer;
  }

  int count() const { return static_cast<int>(buffers_.size()); }

 private:
  struct Use {
    Value busy_until = 0;
    int size = 0;
  };
  std::vector<Use> buffers_;
};

}  // namespace

BufferPlan plan_buffers(const graph::Graph& graph) {
  std::vector<LastReads> reads = find_last_reads(graph);
  BufferPlan plan{std::vector<Placement>(graph.size())};
  for (Value value = 0; value < graph.size(); ++value) {
    if (!can_inline(graph, value, reads[value])) continue;
    plan.placements[value].is_inlined = true;
    Value& input_needed_until = reads[owner_of(graph, graph[value].inputs[0])].floats;
    input_needed_until = std::max(input_needed_until, std::exchange(reads[value].floats, -1));
  }
  BufferPool pool;
  for (Value value = 0; value < graph.size(); ++value) {
    const graph::Node& node = graph[value];
    Placement& placement = plan.placements[value];
    const int size = node.shape.width / node.shape.stride;
    if (reads[value].floats >= 0) {
      placement.by_head = reads[value].only_by_head && node.is<graph::Linear>() && node.input(1) == graph::kNone;
      const bool in_place =
          node.is<graph::Linear>() && node.input(1) != graph::kNone && reads[node.inputs[1]].floats == value;
      placement.float_buffer = in_place ? pool.keep(plan.placements[node.inputs[1]].float_buffer, reads[value].floats)
                                        : pool.take(value, reads[value].floats, size * static_cast<int>(sizeof(float)));
    }
    if (reads[value].operand >= 0) placement.operand_buffer = pool.take(value, reads[value].operand, size);
  }
  plan.buffers = pool.count();
  return plan;
}

}  // namespace hearth::cpu
