#include "backends/cpu/pad_to_tiles.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "kernels/kernels.h"

namespace hearth::cpu {
namespace {

using graph::in_order;
using graph::Indices;
using graph::kZeros;
using graph::Value;
using kernels::kTile;

// A layout says, for each column of a node in the new graph, which column of the old value it holds. kZeros is padding.

/// A column that belongs to another value.
constexpr int kForeign = kZeros - 1;

/// Each half of a head is padded by itself, so that RoPE's pairs stay half a head apart.
Indices head_layout(int width, int head_size) {
  const int padded = round_up(head_size, kTile);
  if (padded > kernels::kMaxHeadTiles * kTile)
    fail("the CPU takes attention heads of up to {} channels, not {}", kernels::kMaxHeadTiles * kTile, head_size);
  const int half = ceil_div(head_size, 2);
  Indices layout;
  for (int head = 0; head < width; head += head_size) {
    for (int at = 0; at < padded; ++at) {
      const auto [side, pair] = std::div(at, padded / 2);
      layout.push_back(pair < half && side * half + pair < head_size ? head + side * half + pair : kZeros);
    }
  }
  return layout;
}

/// `count` runs of `size` columns, each followed by zeros up to `padded`.
Indices padded_runs(int count, int size, int padded) {
  Indices layout(count * padded);
  for (int at = 0; at < count * padded; ++at)
    layout[at] = at % padded < size ? at / padded * size + at % padded : kZeros;
  return layout;
}

/// Groups other than depthwise ones become one group, whose weights are zero between them.
graph::Convolution without_groups(graph::Convolution convolution) {
  const int groups = std::exchange(convolution.groups, 1);
  const graph::WeightRef grouped = convolution.weight;
  const int inputs = grouped->columns / convolution.taps();
  convolution.weight = std::make_shared<graph::Weight>(
      grouped->name, grouped->rows, grouped->columns * groups, [=](int row, std::span<float> values) {
        std::vector<float> own(grouped->columns);
        grouped->read_row(row, own);
        std::ranges::fill(values, 0);
        const int group = row / (grouped->rows / groups);
        for (int at = 0; at < grouped->columns; ++at)
          values[(at / inputs * groups + group) * inputs + at % inputs] = own[at];
      });
  return convolution;
}

class TilePadder {
 public:
  explicit TilePadder(const graph::Graph& graph) : old_(graph), readers_(graph.size()) {
    for (Value value = 0; value < graph.size(); ++value) {
      for (const Value input : graph[value].inputs) {
        if (input != graph::kNone) readers_[input].push_back(value);
      }
    }
  }

  graph::Graph run() && {
    for (current_ = 0; current_ < old_.size(); ++current_) placed_.push_back(std::visit(*this, node().operation));
    for (const Value output : old_.outputs()) new_.add_output(plain(output));
    return std::move(new_);
  }

  struct Placed {
    Value value;
    Indices layout;
  };

  Placed operator()(graph::State state) {
    if (state.kind != graph::State::Kind::recurrent) {
      state.width = static_cast<int>(head_layout(state.width, state.head_size).size());
      state.head_size = round_up(state.head_size, kTile);
    }
    return {new_.add(std::move(state))};
  }

  Placed operator()(const graph::Columns& columns) {
    Placed view = placed_[node().inputs[0]];
    for (int& column : view.layout) {
      if (column >= 0)
        column = column >= columns.first && column < columns.first + columns.count ? column - columns.first : kForeign;
    }
    return view;
  }

  Placed operator()(const graph::Linear& linear) {
    const Placed x = compact(node().inputs[0]);
    const Value residual = node().input(1);
    const Indices layout = residual != graph::kNone ? in_order(node().shape.width) : wanted_layout(current_);
    const graph::Linear padded{pick_rows(pick_columns(linear.weight, x.layout), layout),
                               pick_columns(linear.bias, layout), linear.activation};
    return {new_.add(padded, {x.value, plain(residual)}), layout};
  }

  Placed operator()(const graph::RopeAngles& angles) {
    const int pairs = angles.frequencies->columns;
    const Indices layout = padded_runs(1, pairs, round_up(2 * pairs, kTile) / 2);
    return {new_.add(graph::RopeAngles{pick_columns(angles.frequencies, layout)}, {plain(node().inputs[0])})};
  }

  Placed operator()(const graph::Rope& rope) {
    const int size = *head_size_of(node());
    const Indices layout = head_layout(node().shape.width, size);
    // The padding lowers a head's mean square by this.
    const float share = static_cast<float>(size) / static_cast<float>(round_up(size, kTile));
    const graph::Rope padded{pick_columns(scaled(rope.gain, 0, std::sqrt(share)), layout), rope.epsilon * share};
    return {new_.add(padded, {laid_out(node().inputs[0], layout), plain(node().inputs[1])}), layout};
  }

  Placed operator()(graph::Attention attention) {
    const Indices layout = head_layout(node().shape.width, attention.head_size);
    attention.head_size = round_up(attention.head_size, kTile);
    attention.relative = {pick_rows(attention.relative.keys, layout),
                          pick_columns(attention.relative.query_bias, layout)};
    return {new_.add(std::move(attention), inputs_with_heads(3)), layout};
  }
  Placed operator()(const graph::StoreCrossCache& store) { return {new_.add(store, inputs_with_heads(2))}; }
  Placed operator()(const graph::CrossScores& scores) {
    return {new_.add(scores, inputs_with_heads(1)), in_order(node().shape.width)};
  }

  Placed operator()(graph::Convolution convolution) {
    const int inputs = convolution.input_channels();
    const int outputs = convolution.weight->rows;
    const bool is_depthwise = inputs > 1 && convolution.groups == inputs && inputs == outputs;
    if (convolution.groups > 1 && !is_depthwise) convolution = without_groups(std::move(convolution));
    // The tiles of a single band are padded like those of any value.
    const auto padded = [&](int channels) { return convolution.bands > 1 ? round_up(channels, kTile) : channels; };
    const int padded_inputs = inputs > 1 ? padded(inputs) : 1;
    if (is_depthwise) {
      convolution.groups = padded_inputs;
    } else {
      convolution.weight = pick_columns(convolution.weight, padded_runs(convolution.taps(), inputs, padded_inputs));
    }
    convolution.weight = pick_rows(convolution.weight, padded_runs(1, outputs, padded(outputs)));
    convolution.bias = pick_columns(convolution.bias, padded_runs(1, outputs, padded(outputs)));
    const Value x = laid_out(node().inputs[0], padded_runs(convolution.bands, inputs, padded_inputs));
    return {new_.add(convolution, {x}), padded_runs(convolution.output_bands(), outputs, padded(outputs))};
  }

  // These two treat all columns alike, and keep zeros.
  Placed operator()(const graph::GatherRows& gather) {
    Placed x = compact(node().inputs[0]);
    return {new_.add(gather, {x.value, plain(node().inputs[1])}), std::move(x.layout)};
  }
  Placed operator()(const graph::Activate& activate) {
    Placed x = compact(node().inputs[0]);
    return {new_.add(activate, {x.value}), std::move(x.layout)};
  }

  Placed operator()(const auto& operation) {
    return {new_.add(operation, inputs_with_heads(0)), in_order(node().shape.width)};
  }

 private:
  const graph::Node& node() const { return old_[current_]; }

  /// For a node that reads its first inputs head by head.
  std::optional<int> head_size_of(const graph::Node& reader) const {
    if (reader.is<graph::Attention>()) return reader.as<graph::Attention>().head_size;
    if (reader.is<graph::Rope>()) return old_[reader.inputs[1]].shape.width;
    if (reader.is<graph::StoreCrossCache>()) return old_[reader.inputs[2]].as<graph::State>().head_size;
    if (reader.is<graph::CrossScores>()) return old_[reader.inputs[1]].as<graph::State>().head_size;
    return std::nullopt;
  }

  /// The layout that spares a value's readers a rearrangement. Any other would be slower, but not wrong.
  Indices wanted_layout(Value value) const {
    const int width = old_[value].shape.width;
    const std::vector<Value>& readers = readers_[value];
    if (readers.empty() || std::ranges::count(old_.outputs(), value) > 0) return in_order(width);
    if (!std::ranges::all_of(readers, [&](Value reader) { return old_[reader].is<graph::Columns>(); })) {
      const std::optional<int> head_size = head_size_of(old_[readers[0]]);
      return head_size && width % *head_size == 0 ? head_layout(width, *head_size) : in_order(width);
    }
    // Each reader's columns start a tile.
    Indices layout;
    for (const Value reader : readers) {
      layout.resize(round_up<std::size_t>(layout.size(), kTile), kZeros);
      for (const int column : wanted_layout(reader))
        layout.push_back(column < 0 ? kZeros : old_[reader].as<graph::Columns>().first + column);
    }
    std::vector<int> uses(width);
    const auto is_repeated = [&](int column) { return column >= 0 && ++uses[column] > 1; };
    return std::ranges::any_of(layout, is_repeated) ? in_order(width) : layout;
  }

  /// The current node's inputs, of which the first `count` are laid out in heads.
  std::vector<Value> inputs_with_heads(std::size_t count) {
    std::vector<Value> inputs;
    for (const Value input : node().inputs) {
      const bool has_heads = inputs.size() < count && input != graph::kNone;
      inputs.push_back(has_heads ? laid_out(input, head_layout(old_[input].shape.width, *head_size_of(node())))
                                 : plain(input));
    }
    return inputs;
  }

  /// The value with its columns as they were.
  Value plain(Value value) {
    if (value == graph::kNone) return value;
    return placed_[value].layout.empty() ? placed_[value].value : laid_out(value, in_order(old_[value].shape.width));
  }

  /// The value in any layout that holds nothing else.
  Placed compact(Value value) {
    if (std::ranges::count(placed_[value].layout, kForeign) == 0) return placed_[value];
    return {plain(value), in_order(old_[value].shape.width)};
  }

  Value laid_out(Value value, const Indices& wanted) {
    const auto& [source, layout] = placed_[value];
    if (layout == wanted) return source;
    for (std::size_t first = 0; first + wanted.size() <= layout.size(); first += kTile) {
      // Kernels read the rest of a view's last tile too, so that must be padding.
      const std::size_t end = std::min(layout.size(), first + round_up<std::size_t>(wanted.size(), kTile));
      const auto there = std::span(layout).subspan(first, end - first);
      if (std::ranges::equal(there.first(wanted.size()), wanted) &&
          std::ranges::all_of(there.subspan(wanted.size()), [](int column) { return column == kZeros; })) {
        return new_.add(graph::Columns{static_cast<int>(first), static_cast<int>(wanted.size())}, {source});
      }
    }
    const auto select = [from = layout, wanted](int row, std::span<float> values) {
      std::ranges::transform(from, values.begin(), [&](int column) { return column >= 0 && column == wanted[row]; });
    };
    return new_.add(
        graph::Linear{std::make_shared<graph::Weight>("rearrangement", wanted.size(), layout.size(), select)},
        {source});
  }

  const graph::Graph& old_;
  std::vector<std::vector<Value>> readers_;
  graph::Graph new_;
  /// For each old value so far. Values that are not rows of reals have an empty layout.
  std::vector<Placed> placed_;
  Value current_ = 0;
};

}  // namespace

graph::Graph pad_to_tiles(const graph::Graph& graph) { return TilePadder(graph).run(); }

}  // namespace hearth::cpu
