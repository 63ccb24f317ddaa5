#include "graph/graph.h"

#include <algorithm>
#include <stdexcept>

#include "base/fail.h"

namespace hearth::graph {
namespace {

/// Works out the shape of an operation's value.
struct ShapeRule {
  std::span<const Shape> inputs;
  int width;

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    std::string widths;
    for (const Shape& input : inputs) widths += std::format(" {}", input.width);
    fail<std::invalid_argument>("graph: {}, but the inputs' widths are{}", rule, widths);
  }
  Shape alike(std::size_t count) const {
    require(inputs.size() == count, std::format("the operation takes {} inputs", count));
    require(std::ranges::count(inputs, inputs[0]) == std::ssize(inputs), "the inputs must have one shape");
    return inputs[0];
  }
  Shape heads(std::size_t count) const {
    const Shape shape = alike(count);
    require(shape.width % kHeadSize == 0 && !shape.selected, "attention takes whole heads of whole sequences");
    return shape;
  }
  Shape grouped_heads(const HeadLayout& layout) const {
    require(inputs.size() == 3 && inputs[1] == inputs[2], "attention takes queries, and keys and values of one shape");
    require(
        layout.size % kHeadSize == 0 && inputs[1].width % layout.size == 0 && inputs[0].width % inputs[1].width == 0,
        "each head of keys has a whole group of query heads");
    return inputs[0];
  }
  static Shape with_width(Shape shape, int new_width) { return {new_width, shape.stride, shape.selected}; }

  Shape operator()(const Features&) const { return {width}; }
  Shape operator()(const Embed& embed) const { return {embed.table->columns}; }
  Shape operator()(const AddPositions& add) const {
    require(alike(1).width == add.table->columns,
            std::format("{} has {} columns", add.table->name, add.table->columns));
    return inputs[0];
  }
  Shape operator()(const Angles& angles) const { return {2 * angles.table->columns}; }
  Shape operator()(const Rotate& rotate) const {
    require(inputs.size() == 2 && inputs[0].width % inputs[1].width == 0, "a rotation takes whole heads");
    require(!rotate.gain || rotate.gain->columns == inputs[0].width, "its gain is as wide as all of them");
    return inputs[0];
  }
  Shape operator()(const Unfold& unfold) const { return {3 * alike(1).width, inputs[0].stride * unfold.stride}; }
  Shape operator()(const MergeRows& merge) const {
    return {alike(1).width * (merge.averages ? 1 : merge.count), inputs[0].stride * merge.count};
  }
  Shape operator()(const Columns& columns) const {
    require(columns.first + width <= alike(1).width && columns.first % kHeadSize == 0 && width % kHeadSize == 0,
            "columns are taken in whole heads from within the input");
    return with_width(inputs[0], width);
  }
  Shape operator()(const SelectRows&) const { return {alike(1).width, 1, true}; }
  Shape operator()(const Substitute&) const { return alike(1); }
  Shape operator()(const Linear& linear) const {
    const Weight& weight = *linear.weight;
    require(!inputs.empty() && inputs[0].width == weight.columns,
            std::format("{} takes {}", weight.name, weight.columns));
    const Shape shape = with_width(inputs[0], weight.rows);
    require(inputs.size() == 1 || inputs[1] == shape, "a residual has the shape of the result");
    return shape;
  }
  Shape operator()(const GatedLinear& gated) const {
    require(gated.weight->rows % (2 * kHeadSize) == 0, "a gate has whole tiles");
    return with_width((*this)(Linear{gated.weight}), gated.weight->rows / 2);
  }
  Shape operator()(const Logits& logits) const { return (*this)(Linear{logits.weight}); }
  Shape operator()(const LayerNorm& norm) const {
    require(alike(1).width == norm.gain->columns,
            std::format("{} has {} columns", norm.gain->name, norm.gain->columns));
    return inputs[0];
  }
  Shape operator()(const Activate&) const { return alike(1); }
  Shape operator()(const Add&) const { return alike(2); }
  Shape operator()(const Magnitude&) const { return alike(2); }
  Shape operator()(const Lstm& lstm) const {
    require(heads(1).width == lstm.weight->rows && lstm.weight->rows == 4 * lstm.weight->columns,
            "an LSTM has four gates");
    return with_width(inputs[0], lstm.weight->columns);
  }
  Shape operator()(const Attention& attention) const {
    heads(3);
    return grouped_heads({.size = attention.head_size});
  }
  Shape operator()(const CausalAttention&) const { return heads(3); }
  Shape operator()(const MaskedAttention& attention) const { return grouped_heads(attention.heads); }
  Shape operator()(const PagedAttention& attention) const { return grouped_heads(attention.heads); }
  Shape operator()(const Remember&) const { return with_width(heads(2), 0); }
  Shape operator()(const CrossAttention&) const { return heads(1); }
  Shape operator()(const CrossScores&) const { return with_width(heads(1), width); }
  Shape operator()(const CrossSoftmax&) const { return heads(1); }
  Shape operator()(const CrossValues&) const { return with_width(heads(1), width); }
};

}  // namespace

int causal_window(const MaskedAttention& attention) {
  if (attention.mask == "full_attention") return 0;
  if (attention.mask == "sliding_attention" && attention.window > 0) return attention.window;
  fail("layer {} has an attention mask that Hearth does not know: '{}' with a window of {}", attention.heads.layer,
       attention.mask, attention.window);
}

Value Graph::add(Operation operation, std::vector<Value> inputs, int width) {
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Value input : inputs) shapes.push_back(nodes_.at(input).shape);
  const Shape shape = std::visit(ShapeRule{shapes, width}, operation);
  nodes_.push_back({std::move(operation), std::move(inputs), shape});
  return size() - 1;
}

}  // namespace hearth::graph
