#include "backends/feed/feed.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/fail.h"
#include "graph/masks.h"

namespace hearth::feed {
namespace {

Values index_values(std::vector<int> indices) { return {static_cast<int>(indices.size()), {}, std::move(indices)}; }

/// `count` times `value`, and then `padding` up to `size`.
std::vector<float> padded_run(int count, float value, int size, float padding) {
  std::vector<float> values(size, padding);
  std::fill_n(values.begin(), count, value);
  return values;
}

}  // namespace

Feed::Feed(const graph::Graph& graph)
    : graph_(graph),
      inputs_(graph),
      needs_whole_sequences_(graph::needs_whole_sequences(graph)),
      has_lstm_(graph.find<graph::Lstm>() != nullptr),
      has_cross_scores_(graph.find<graph::CrossScores>() != nullptr),
      output_values_(graph.outputs().size()) {
  for (const graph::Node& node : graph.nodes()) {
    for (const graph::Value input : node.inputs) {
      if (input == graph::kNone || !graph[input].is<graph::State>()) continue;
      const auto& state = graph[input].as<graph::State>();
      has_states_ = true;
      has_slots_ |= state.kind == graph::State::Kind::slot_cache;
      if (state.kind == graph::State::Kind::cross_cache)
        (node.is<graph::StoreCrossCache>() ? cross_caches_written_ : cross_caches_read_).insert(state.name);
    }
  }
}

void Feed::bind(const graph::Batch& batch) {
  inputs_.bind(batch);
  sequences_ = batch.sequences;
  places_.clear();
  for (const graph::Sequence& sequence : sequences_) {
    for (int row = 0; row < sequence.rows; ++row) places_.push_back({&sequence, sequence.first_position() + row});
  }
  outputs_.clear();
  for (const graph::Value output : graph_.outputs()) {
    const graph::Shape& shape = graph_[output].shape;
    std::vector<float>& values = output_values_[outputs_.size()];
    values.resize(static_cast<std::size_t>(inputs_.rows(shape)) * shape.width);
    outputs_.push_back({values.data(), shape.width, shape.width});
  }
}

std::vector<Piece> Feed::cut(int max_rows, bool may_mix_contexts) const {
  if (has_lstm_) max_rows = 1;
  // Scores are as wide as one context's cache is long.
  if (has_cross_scores_) may_mix_contexts = false;
  std::vector<Piece> pieces;
  for (int row = 0; row < std::ssize(places_); ++row) {
    const bool goes_on =
        row > 0 && (needs_whole_sequences_ ? places_[row].sequence == places_[row - 1].sequence
                                           : pieces.back().rows < max_rows &&
                                                 (may_mix_contexts || context_at(row) == context_at(row - 1)));
    if (!goes_on) pieces.push_back({context_at(row), row});
    ++pieces.back().rows;
    if (pieces.back().context != context_at(row)) pieces.back().context = nullptr;
  }
  return pieces;
}

std::vector<Piece> Feed::split_by_context(const Piece& piece) const {
  std::vector<Piece> parts;
  for (int row = piece.first; row < piece.first + piece.rows; ++row) {
    if (parts.empty() || parts.back().context != context_at(row)) parts.push_back({context_at(row), row});
    ++parts.back().rows;
  }
  return parts;
}

graph::Extents Feed::extents_of(const Piece& piece) const {
  graph::Extents extents{.rows = piece.rows};
  for (const std::string& cache : cross_caches_read_) {
    if (!piece.context->filled_cross_caches.contains(cache))
      fail<std::invalid_argument>("the cross-attention KV cache '{}' is empty", cache);
    extents.cross_rows = piece.context->cross_rows;
  }
  if (!has_slots_) return extents;
  for (const graph::Sequence& sequence :
       std::span(places_[piece.first].sequence, places_[piece.first + piece.rows - 1].sequence + 1)) {
    extents.cache_slots = std::max(extents.cache_slots, std::ranges::max(sequence.slots) + 1);
  }
  return extents;
}

Values Feed::values_of(const Array& array, const Piece& piece, const graph::Extents& padded) const {
  const graph::Node& node = graph_[array.node];
  const int stride = node.is<graph::Input>() ? node.shape.stride : graph_[node.inputs[0]].shape.stride;
  const int real_rows = ceil_div(piece.rows, stride);
  const int padded_rows = ceil_div(padded.rows, stride);
  switch (array.kind) {
    case Array::Kind::input:
      return input_values(array.node, piece, padded_rows);
    case Array::Kind::selected:
      return index_values(selected_rows(node, piece));
    case Array::Kind::kept:
    case Array::Kind::replacements:
      return scatter_values(array, piece, padded_rows);
    case Array::Kind::real_rows:
      return {1, padded_run(real_rows, 1, padded_rows, 0)};
    case Array::Kind::recurrent: {
      std::vector<float>& state = piece.context->recurrent[graph_[node.inputs[1]].as<graph::State>().name];
      state.resize(2 * node.shape.width);
      return {node.shape.width, state};
    }
    case Array::Kind::padding_mask:
      return {padded_rows, padded_run(real_rows, 0, padded_rows, kHidden)};
    case Array::Kind::causal_mask:
    case Array::Kind::slot_mask:
    case Array::Kind::past_mask:
      return mask_values(array, piece, padded);
    case Array::Kind::slots:
      return index_values(slots_of(piece));
    case Array::Kind::distances: {
      const int reach = node.as<graph::Attention>().relative.reach();
      std::vector<int> keys(2 * padded_rows);
      // No two real rows are further apart than the reach.
      for (int at = 0; at < std::ssize(keys); ++at) keys[at] = reach + std::clamp(at - padded_rows, -reach, reach);
      return index_values(std::move(keys));
    }
  }
  return {};
}

std::vector<int> Feed::slots_of(const Piece& piece) const {
  std::vector<int> slots;
  for (const auto& [sequence, position] : std::span(places_).subspan(piece.first, piece.rows))
    slots.push_back(sequence->slots[position]);
  return slots;
}

void Feed::take_output(std::size_t output, const Piece& piece, const float* values, std::size_t width) {
  const graph::Shape& shape = graph_[graph_.outputs()[output]].shape;
  const auto take_row = [&](std::size_t from, int to) {
    // Scores are as wide as the padded cache is long.
    std::copy_n(values + from * width, std::min<std::size_t>(width, shape.width), outputs_[output].row(to).begin());
  };
  if (shape.list == graph::kNone) {
    const Rows rows = rows_of(piece, shape.stride);
    for (int row = 0; row < rows.count; ++row) take_row(row, rows.first + row);
    return;
  }
  const graph::Node& gather = *std::ranges::find_if(graph_.nodes(), [&](const graph::Node& node) {
    return node.is<graph::GatherRows>() && node.shape.list == shape.list;
  });
  const Rows rows = rows_of_input(piece, gather);
  const std::vector<int> selected = selected_rows(gather, piece);
  const std::span<const int> list = inputs_.indices(shape.list);
  for (int at = 0; at < std::ssize(list); ++at) {
    if (rows.contains(list[at]))
      take_row(std::ranges::lower_bound(selected, list[at] - rows.first) - selected.begin(), at);
  }
}

void Feed::mark_cross_caches(const Piece& piece, const graph::Extents& padded) const {
  if (cross_caches_written_.empty()) return;
  piece.context->filled_cross_caches = cross_caches_written_;
  piece.context->cross_rows = ceil_div(padded.rows, graph_.find<graph::StoreCrossCache>()->shape.stride);
}

Context* Feed::context_at(int row) const {
  return has_states_ ? static_cast<Context*>(places_[row].sequence->context) : nullptr;
}

Feed::Rows Feed::rows_of(const Piece& piece, int stride) const {
  if (stride == 1) return {piece.first, piece.rows};
  int first = 0;
  for (const graph::Sequence& earlier : std::span(sequences_.data(), places_[piece.first].sequence))
    first += ceil_div(earlier.rows, stride);
  return {first, ceil_div(piece.rows, stride)};
}

Feed::Rows Feed::rows_of_input(const Piece& piece, const graph::Node& node) const {
  return rows_of(piece, graph_[node.inputs[0]].shape.stride);
}

std::vector<int> Feed::selected_rows(const graph::Node& gather, const Piece& piece) const {
  const Rows rows = rows_of_input(piece, gather);
  std::set<int> selected;
  for (const int row : inputs_.indices(gather.inputs[1])) {
    if (rows.contains(row)) selected.insert(row - rows.first);
  }
  if (selected.empty()) return {0};
  return {selected.begin(), selected.end()};
}

Values Feed::input_values(graph::Value input, const Piece& piece, int padded_rows) const {
  const graph::Shape& shape = graph_[input].shape;
  const Rows rows = rows_of(piece, shape.stride);
  const auto share = [&]<typename Element>(std::span<const Element> all) {
    const std::size_t width = shape.width;
    std::vector<Element> values(padded_rows * width);
    std::ranges::copy(all.subspan(rows.first * width, rows.count * width), values.begin());
    return values;
  };
  if (shape.element == graph::Element::index) return index_values(share(inputs_.indices(input)));
  return {shape.width, share(inputs_.reals(input))};
}

Values Feed::scatter_values(const Array& array, const Piece& piece, int padded_rows) const {
  const graph::Node& node = graph_[array.node];
  const Rows rows = rows_of_input(piece, node);
  const bool is_kept = array.kind == Array::Kind::kept;
  const std::size_t width = is_kept ? 1 : node.shape.width;
  std::vector<float> values(padded_rows * width, is_kept ? 1 : 0);
  const std::span<const int> list = inputs_.indices(node.inputs[1]);
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (!rows.contains(list[at])) continue;
    float* row = &values[(list[at] - rows.first) * width];
    if (is_kept) {
      *row = 0;
    } else {
      std::ranges::copy(inputs_.reals(node.inputs[2]).subspan(at * width, width), row);
    }
  }
  return {static_cast<int>(width), std::move(values)};
}

Values Feed::mask_values(const Array& array, const Piece& piece, const graph::Extents& padded) const {
  const graph::Node& node = graph_[array.node];
  const bool has_cache = array.kind != Array::Kind::causal_mask;
  const graph::Value token_types = graph::AttentionInputs::of(node.inputs).token_types;
  std::vector<graph::RowMask> masks;
  graph::find_row_masks(node.as<graph::Attention>().mask, sequences_, node.shape.stride, has_cache,
                        token_types == graph::kNone ? std::span<const int>() : inputs_.indices(token_types), masks);

  const Rows rows = rows_of(piece, node.shape.stride);
  const int padded_rows = ceil_div(padded.rows, node.shape.stride);
  std::size_t columns = has_cache ? padded.cache_slots : padded_rows;
  std::vector<int> column_of(columns);
  std::iota(column_of.begin(), column_of.end(), 0);
  if (array.kind == Array::Kind::past_mask) {
    int column = padded.cache_slots;
    for (const int slot : slots_of(piece)) column_of[slot] = column++;
    columns += padded_rows;
  }
  std::vector<float> mask(padded_rows * columns, kHidden);
  for (int row = 0; row < rows.count; ++row) {
    const graph::PositionRange visible = masks[rows.first + row].visible;
    for (int position = visible.first; position < visible.end; ++position)
      mask[row * columns + column_of[has_cache ? places_[piece.first + row].sequence->slots[position] : position]] = 0;
  }
  return {static_cast<int>(columns), std::move(mask)};
}

}  // namespace hearth::feed
