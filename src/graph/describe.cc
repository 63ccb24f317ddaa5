#include "graph/describe.h"

#include <format>

namespace hearth::graph {
namespace {

/// Each operation is taken apart with a structured binding, so that a new attribute does not compile until it is here.
class AttributeText {
 public:
  static std::string of(const Input& input) {
    const auto& [name, element, width, stride, is_list, if_unbound] = input;
    return all(name, element, width, stride, is_list, if_unbound);
  }
  static std::string of(const State& state) {
    const auto& [name, kind, width, head_size, capacity, is_exact] = state;
    return all(name, kind, width, head_size, capacity, is_exact);
  }
  static std::string of(const Convolution& convolution) {
    const auto& [weight, bias, kernel, stride, groups, bands, band_kernel, activation] = convolution;
    return all(weight, bias, kernel, stride, groups, bands, band_kernel, activation);
  }
  static std::string of(const WeightRef& weight) {
    return weight ? std::format("{}[{}x{}]", weight->name, weight->rows, weight->columns) : "null";
  }

  template <typename T>
  static std::string of(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return std::to_string(static_cast<int>(value));
    } else if constexpr (std::is_empty_v<T>) {
      return "{}";
    } else if constexpr (kIsAnyOf<T, AddPositions, RopeAngles, Activate, Lstm>) {
      const auto& [only] = value;
      return all(only);
    } else if constexpr (kIsAnyOf<T, Embed, Rope, MergeRows, Columns, GatedLinear, Logits, RelativePositions,
                                  CrossScores>) {
      const auto& [first, second] = value;
      return all(first, second);
    } else if constexpr (kIsAnyOf<T, Linear, Mask>) {
      const auto& [first, second, third] = value;
      return all(first, second, third);
    } else if constexpr (kIsAnyOf<T, Norm, Attention>) {
      const auto& [first, second, third, fourth] = value;
      return all(first, second, third, fourth);
    } else {
      return std::format("{}", value);
    }
  }

 private:
  template <typename T, typename... Kinds>
  static constexpr bool kIsAnyOf = (std::is_same_v<T, Kinds> || ...);

  template <typename First, typename... Rest>
  static std::string all(const First& first, const Rest&... rest) {
    return (("{" + of(first)) + ... + (", " + of(rest))) + "}";
  }
};

}  // namespace

std::string describe(const Graph& graph) {
  std::string text;
  for (Value value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    text += std::format("%{} = {}", value, name_of(node.operation));
    text += std::visit([](const auto& operation) { return AttributeText::of(operation); }, node.operation);
    for (const Value input : node.inputs) text += input == kNone ? " -" : std::format(" %{}", input);
    text += '\n';
  }
  text += "outputs:";
  for (const Value output : graph.outputs()) text += std::format(" %{}", output);
  return text + '\n';
}

}  // namespace hearth::graph
