#include "backends/feed/support.h"

#include <optional>

#include "graph/static_shapes.h"

namespace hearth::feed {
namespace {

bool is_list_input(const graph::Graph& graph, graph::Value value) {
  return value != graph::kNone && graph[value].shape.list == value;
}

bool reads_cross_cache(const graph::Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const graph::Node& node) {
    return node.is<graph::CrossScores>() ||
           (node.is<graph::Attention>() && graph::AttentionInputs::of(node.inputs).keys == graph::kNone);
  });
}

/// If the node cannot run, the words that follow the name of its operation in the message.
std::optional<std::string_view> lack_of(const graph::Graph& graph, const graph::Node& node) {
  if (node.is<graph::RopeAngles, graph::Rope>()) return "";
  if (node.is<graph::Attention>()) {
    const graph::Value cache = graph::AttentionInputs::of(node.inputs).cache;
    if (cache != graph::kNone && graph[cache].as<graph::State>().kind == graph::State::Kind::paged_cache)
      return " with a paged KV cache";
  }
  // An LSTM is lowered as one step, and its graph runs a row at a time.
  if (node.is<graph::Lstm>() && graph::needs_whole_sequences(graph)) return " in a graph that needs whole sequences";
  if (node.is<graph::StoreCrossCache>()) {
    if (reads_cross_cache(graph)) return " in a graph that also reads a cross-attention KV cache";
    if (node.shape.stride != graph.find<graph::StoreCrossCache>()->shape.stride) return " at two strides in one graph";
  }
  // A list is shared out among a batch's pieces by the rows that it names.
  if (node.is<graph::GatherRows>()) {
    const auto differs = [&](const graph::Node& other) {
      return other.is<graph::GatherRows>() && other.inputs[1] == node.inputs[1] &&
             graph[other.inputs[0]].shape.stride != graph[node.inputs[0]].shape.stride;
    };
    if (std::ranges::any_of(graph.nodes(), differs)) return " with one list at two strides";
  } else if (!node.is<graph::ScatterRows>()) {
    if (std::ranges::any_of(node.inputs, [&](graph::Value input) { return is_list_input(graph, input); }))
      return " on an input that is a list";
  }
  return std::nullopt;
}

}  // namespace

void check_supported(const graph::Module& module, const std::string& device) {
  for (const graph::Graph& graph : module.graphs) {
    const auto refuse = [&](const graph::Node& node, std::string_view detail) {
      fail("the {} device lacks the operation {}{}: run this model on cpu", device, graph::name_of(node.operation),
           detail);
    };
    for (const graph::Node& node : graph.nodes()) {
      if (const auto detail = lack_of(graph, node)) refuse(node, *detail);
    }
    for (const graph::Value output : graph.outputs()) {
      if (is_list_input(graph, output)) refuse(graph[output], " as a list that is also an output");
    }
  }
}

}  // namespace hearth::feed
