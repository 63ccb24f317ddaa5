#include "backends/feed/arrays.h"

#include <format>

namespace hearth::feed {

std::string Array::name(const graph::Graph& graph) const {
  const graph::Node& owner = graph[node];
  const auto mask = [&](std::string_view what) {
    const auto& [is_causal, window, groups] = owner.as<graph::Attention>().mask;
    return std::format("{}.{}.{}.{}.{}.{}", what, owner.shape.stride, is_causal, window, static_cast<int>(groups),
                       graph::AttentionInputs::of(owner.inputs).token_types);
  };
  switch (kind) {
    case Kind::input:
      return "input." + owner.as<graph::Input>().name;
    case Kind::selected:
      return std::format("selected.{}", owner.inputs[1]);
    case Kind::kept:
      return std::format("kept.{}", node);
    case Kind::replacements:
      return std::format("replacements.{}", node);
    case Kind::real_rows:
      return std::format("real_rows.{}", graph[owner.inputs[0]].shape.stride);
    case Kind::recurrent:
      return std::format("recurrent.{}", node);
    case Kind::padding_mask:
      return std::format("padding_mask.{}", owner.shape.stride);
    case Kind::causal_mask:
      return mask("causal_mask");
    case Kind::slot_mask:
      return mask("slot_mask");
    case Kind::past_mask:
      return mask("past_mask");
    case Kind::slots:
      return "slots";
    case Kind::distances:
      return std::format("distances.{}.{}", owner.shape.stride, owner.as<graph::Attention>().relative.reach());
  }
  return {};
}

bool Array::holds_indices(const graph::Graph& graph) const {
  if (kind == Kind::input) return graph[node].shape.element == graph::Element::index;
  return kind == Kind::selected || kind == Kind::slots || kind == Kind::distances;
}

std::vector<Array> arrays_of(const graph::Graph& graph) {
  using enum Array::Kind;
  std::vector<Array> arrays;
  for (graph::Value value = 0; value < graph.size(); ++value) {
    const graph::Node& node = graph[value];
    const auto add = [&](std::initializer_list<Array::Kind> kinds) {
      for (const Array::Kind kind : kinds) arrays.push_back({kind, value});
    };
    if (node.is<graph::Input>()) add({input});
    if (node.is<graph::GatherRows>()) add({selected});
    if (node.is<graph::ScatterRows>()) add({kept, replacements});
    if (node.is<graph::Convolution>()) add({real_rows});
    if (node.is<graph::Lstm>()) add({recurrent});
    if (node.is<graph::StoreCrossCache>()) add({padding_mask});
    if (!node.is<graph::Attention>()) continue;
    const auto inputs = graph::AttentionInputs::of(node.inputs);
    if (inputs.cache == graph::kNone) {
      add({padding_mask, causal_mask});
    } else if (inputs.keys != graph::kNone) {
      add({slot_mask, past_mask, slots});
    }
    if (node.as<graph::Attention>().relative.keys) add({distances});
  }
  return arrays;
}

}  // namespace hearth::feed
