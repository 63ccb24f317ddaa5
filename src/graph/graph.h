#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "graph/operations.h"

namespace hearth::graph {

struct Shape {
  int width = 0;
  /// A sequence of n rows gives ceil(n / stride) rows.
  int stride = 1;
  /// Unless it is kNone, the value belongs to no sequence, and has as many rows as this Input, which is a list.
  Value list = kNone;
  Element element = Element::real;

  bool operator==(const Shape&) const = default;
  bool has_rows_of(const Shape& other) const { return stride == other.stride && list == other.list; }
};

struct Node {
  Operation operation;
  std::vector<Value> inputs;
  Shape shape;

  template <typename... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(operation) || ...);
  }
  template <typename Kind>
  const Kind& as() const {
    return std::get<Kind>(operation);
  }
  /// kNone for an optional input that the node lacks.
  Value input(std::size_t port) const { return port < inputs.size() ? inputs[port] : kNone; }
};

/// Nodes in the order in which they run.
class Graph {
 public:
  /// Inputs that do not suit the operation are an std::invalid_argument.
  Value add(Operation operation, std::vector<Value> inputs = {});
  Value add_attention(const Attention& attention, const AttentionInputs& inputs) {
    return add(attention, inputs.list());
  }
  void add_output(Value value);

  std::span<const Node> nodes() const { return nodes_; }
  const Node& operator[](Value value) const { return nodes_.at(value); }
  int size() const { return static_cast<int>(nodes_.size()); }
  std::span<const Value> outputs() const { return outputs_; }
  /// The first node of one of these kinds, or null.
  template <typename... Kinds>
  const Node* find() const {
    const auto found = std::ranges::find_if(nodes_, &Node::is<Kinds...>);
    return found == nodes_.end() ? nullptr : &*found;
  }

 private:
  std::vector<Node> nodes_;
  std::vector<Value> outputs_;
};

// The usual kinds of Input.

inline Input real_input(std::string name, int width) { return {std::move(name), Element::real, width}; }
inline Input index_input(std::string name) { return {std::move(name), Element::index}; }
inline Input position_input(std::string name, int stride = 1) {
  return {
      .name = std::move(name), .element = Element::index, .stride = stride, .if_unbound = Input::Default::positions};
}
/// Empty unless it is bound.
inline Input list_input(std::string name, Element element, int width = 1) {
  return {std::move(name), element, width, 1, /*is_list=*/true, Input::Default::zeros};
}

}  // namespace hearth::graph
