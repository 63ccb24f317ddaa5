#include "graph/passes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace hearth::graph {
namespace {

/// Builds a new graph node by node. `emit(result, value, node)` gets the node with its inputs already translated, and
/// returns what stands for its value.
template <typename Emit>
Graph rewrite(const Graph& graph, const Emit& emit) {
  Graph result;
  std::vector<Value> translated;
  for (Value value = 0; value < graph.size(); ++value) {
    Node node = graph[value];
    for (Value& input : node.inputs) input = translated[input];
    translated.push_back(emit(result, value, node));
  }
  for (const Value output : graph.outputs()) result.add_output(translated[output]);
  return result;
}

Value copy(Graph& graph, const Node& node) { return graph.add(node.operation, node.inputs, node.shape.width); }

std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.size());
  for (const Node& node : graph.nodes()) {
    for (const Value input : node.inputs) ++readers[input];
  }
  for (const Value output : graph.outputs()) ++readers[output];
  return readers;
}

}  // namespace

Graph fuse_linear_epilogues(const Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  const auto is_only_reader = [&](Value reader, Value value) {
    return reader < graph.size() && readers[value] == 1 && std::ranges::count(graph[reader].inputs, value) == 1;
  };
  // A Linear is held back while the very next node can join it.
  std::optional<Node> held;
  constexpr Value kHeld = -1;
  return rewrite(graph, [&](Graph& result, Value value, Node node) {
    if (held) {
      if (const auto* activate = std::get_if<Activate>(&node.operation)) {
        std::get<Linear>(held->operation).activation = activate->activation;
      } else {
        held->inputs.push_back(node.inputs[node.inputs[0] == kHeld ? 1 : 0]);
      }
      node = *std::exchange(held, std::nullopt);
    }
    const auto* linear = std::get_if<Linear>(&node.operation);
    if (linear != nullptr && node.inputs.size() == 1 && is_only_reader(value + 1, value)) {
      const Node& next = graph[value + 1];
      if (next.is<Add>() || (next.is<Activate>() && linear->activation == Activation::none)) {
        held = node;
        return kHeld;
      }
    }
    return copy(result, node);
  });
}

Graph sdpa_to_paged_attention(const Graph& graph) {
  return rewrite(graph, [](Graph& result, Value /*value*/, Node node) {
    if (const auto* attention = std::get_if<MaskedAttention>(&node.operation)) {
      node.operation = PagedAttention{attention->heads, causal_window(*attention), attention->groups};
    }
    return copy(result, node);
  });
}

Graph decompose_cross_attention(const Graph& graph, std::span<const HeadIndex> heads, int memory_rows) {
  const int columns = round_up(memory_rows, kHeadSize);
  std::map<int, Value> layer_scores;
  Graph decomposed = rewrite(graph, [&](Graph& result, Value /*value*/, const Node& node) {
    const auto* attention = std::get_if<CrossAttention>(&node.operation);
    if (attention == nullptr || std::ranges::count(heads, attention->layer, &HeadIndex::layer) == 0) {
      return copy(result, node);
    }
    const int layer = attention->layer;
    layer_scores[layer] = result.add(CrossScores{layer}, node.inputs, node.shape.width / kHeadSize * columns);
    return result.add(CrossValues{layer}, {result.add(CrossSoftmax{}, {layer_scores[layer]})}, node.shape.width);
  });
  for (const auto [layer, head] : heads) {
    if (!layer_scores.contains(layer)) fail<std::invalid_argument>("graph: no cross-attention in layer {}", layer);
    decomposed.add_output(decomposed.add(Columns{head * columns}, {layer_scores[layer]}, columns));
  }
  return decomposed;
}

}  // namespace hearth::graph
