#include "graph/passes.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "base/fail.h"

namespace hearth::graph {
namespace {

/// Builds a new graph node by node. `emit(result, value, node)` gets the node with its inputs already translated, and
/// returns what stands for its value.
template <typename Emit>
Graph rewrite(const Graph& graph, const Emit& emit, std::size_t first_output = 0) {
  Graph result;
  std::vector<Value> translated;
  for (Value value = 0; value < graph.size(); ++value) {
    Node node = graph[value];
    for (Value& input : node.inputs) input = input == kNone ? kNone : translated[input];
    translated.push_back(emit(result, value, std::move(node)));
  }
  for (const Value output : graph.outputs().subspan(first_output)) result.add_output(translated[output]);
  return result;
}

Value copy(Graph& graph, Node node) { return graph.add(std::move(node.operation), std::move(node.inputs)); }

std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.size());
  for (const Node& node : graph.nodes()) {
    for (const Value input : node.inputs) {
      if (input != kNone) ++readers[input];
    }
  }
  for (const Value output : graph.outputs()) ++readers[output];
  return readers;
}

/// The activation of a node that can still take an epilogue, or else null.
Activation* open_activation(Node& node) {
  if (auto* convolution = std::get_if<Convolution>(&node.operation)) return &convolution->activation;
  auto* linear = std::get_if<Linear>(&node.operation);
  return linear != nullptr && node.input(1) == kNone ? &linear->activation : nullptr;
}

}  // namespace

Graph fuse_epilogues(const Graph& graph) {
  const std::vector<int> readers = count_readers(graph);
  const auto is_only_reader = [&](Value reader, Value value) {
    return reader < graph.size() && readers[value] == 1 && std::ranges::count(graph[reader].inputs, value) == 1;
  };
  // A node is held back while the very next one can join it.
  std::optional<Node> held;
  constexpr Value kHeld = kNone - 1;
  return rewrite(graph, [&](Graph& result, Value value, Node node) {
    if (held) {
      if (node.is<Activate>()) {
        *open_activation(*held) = node.as<Activate>().activation;
      } else {
        held->inputs = {held->inputs[0], node.inputs[node.inputs[0] == kHeld ? 1 : 0]};
      }
      node = *std::exchange(held, std::nullopt);
    }
    const Activation* activation = open_activation(node);
    if (activation != nullptr && is_only_reader(value + 1, value)) {
      const Node& next = graph[value + 1];
      if ((next.is<Add>() && node.is<Linear>()) || (next.is<Activate>() && *activation == Activation::none)) {
        held = std::move(node);
        return kHeld;
      }
    }
    return copy(result, std::move(node));
  });
}

Graph sdpa_to_paged_attention(const Graph& graph, int pages, bool is_exact) {
  int layer = 0;
  return rewrite(graph, [&](Graph& result, Value /*value*/, Node node) {
    const auto* attention = std::get_if<Attention>(&node.operation);
    if (attention == nullptr || !attention->mask.is_causal) return copy(result, std::move(node));
    AttentionInputs inputs = AttentionInputs::of(node.inputs);
    if (inputs.cache == kNone) {
      inputs.cache = result.add(State{std::format("pages.{}", layer++), State::Kind::paged_cache,
                                      result[inputs.keys].shape.width, attention->head_size, pages, is_exact});
    }
    return result.add_attention(*attention, inputs);
  });
}

Graph prune_to_outputs(const Graph& graph, std::size_t first) {
  std::vector<bool> is_needed(graph.size());
  for (const Value output : graph.outputs().subspan(first)) is_needed[output] = true;
  for (Value value = graph.size() - 1; value >= 0; --value) {
    for (const Value input : graph[value].inputs) {
      if (input != kNone && is_needed[value]) is_needed[input] = true;
    }
  }
  return rewrite(
      graph,
      [&](Graph& result, Value value, Node node) { return is_needed[value] ? copy(result, std::move(node)) : kNone; },
      first);
}

Graph decompose_cross_attention(const Graph& graph, std::span<const CrossHead> heads) {
  std::vector<Value> scores(heads.size(), kNone);
  Graph decomposed = rewrite(graph, [&](Graph& result, Value /*value*/, Node node) {
    const AttentionInputs inputs = node.is<Attention>() ? AttentionInputs::of(node.inputs) : AttentionInputs();
    for (std::size_t index = 0; inputs.cache != kNone && index < heads.size(); ++index) {
      if (result[inputs.cache].as<State>().name != heads[index].cache) continue;
      scores[index] =
          result.add(CrossScores{heads[index].head, node.as<Attention>().scale}, {inputs.queries, inputs.cache});
    }
    return copy(result, std::move(node));
  });
  for (std::size_t index = 0; index < heads.size(); ++index) {
    if (scores[index] == kNone) fail<std::invalid_argument>("graph: no cross-attention reads '{}'", heads[index].cache);
    decomposed.add_output(scores[index]);
  }
  return decomposed;
}

}  // namespace hearth::graph
