// Attention as plain matmuls, with a row of scores for each query. That form can take any mask and a bias that shifts
// from one query to the next, and wastes nothing when the queries are few.

#pragma once

#include "kernels/linear-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

template <typename Format>
class MatmulAttender {
  using Span = typename Format::Span;
  using Block = typename Format::Block;

 public:
  /// The position scores reach over at most three tiles more than the keys do.
  static std::size_t scratch_bytes(int rows, int length) {
    return sizeof(TileRow) * rows * (2 * ceil_div(length, kTile) + 3);
  }

  explicit MatmulAttender(const MatmulAttention& job)
      : job_(job),
        rows_(job.rows),
        length_(job.head.front().length),
        tiles_(ceil_div(length_, kTile)),
        scores_(reinterpret_cast<TileRow*>(job.scratch)) {}

  void write_scores() {
    score_keys(nullptr);
    for (int tile = 0; tile < tiles_; ++tile) {
      elementwise<Format>({scores_of(tile)[0], kTile}, rows_, kTile, Activation::none, {},
                          job_.output.from(0, tile * kTile));
    }
  }

  void attend() {
    score_keys(job_.head.front().score_bias);
    if (job_.relative.keys != nullptr) add_position_scores();
    for (int row = 0; row < rows_; ++row) softmax_row(row);

    // The probabilities take the place of the position scores.
    auto* probabilities = reinterpret_cast<Span*>(scores_of(tiles_));
    for (int tile = 0; tile < tiles_; ++tile) make_spans(scores_of(tile), probabilities + tile * rows_);
    HWY_ALIGN TileRow sums[kMaxLinearRows];
    for (int part = 0; part < std::ssize(job_.head); ++part) {
      const auto* values = reinterpret_cast<const Block*>(job_.head[part].values);
      fill_rows(job_.head[part].value_mean, rows_, sums);
      for (int tile = 0; tile < tiles_; ++tile)
        multiply_block<Format, true>(probabilities + tile * rows_, rows_, values[tile], sums);
      elementwise<Format>({sums[0], kTile}, rows_, kTile, Activation::none, {}, job_.output.from(0, part * kTile));
    }
  }

 private:
  /// Scores lie tile by tile: all queries' scores for 64 keys, and then those for the next 64.
  TileRow* scores_of(int tile) const { return scores_ + tile * rows_; }

  void make_spans(const TileRow* values, Span* spans) const {
    for (int row = 0; row < rows_; row += kSpansAtOnce)
      Format::make_spans({values[row], kTile}, std::min(kSpansAtOnce, rows_ - row), spans + row);
  }

  /// Sets queries_ to (queries + bias) * scale.
  void quantise_queries(const float* bias) {
    HWY_ALIGN TileRow scaled[kMaxLinearRows];
    for (int part = 0; part < std::ssize(job_.head); ++part) {
      const ConstRows queries = job_.queries.from(0, part * kTile);
      for (int at = 0; at < kTile; at += kLanes) {
        const Floats added = bias != nullptr ? load(bias + part * kTile + at) : hn::Zero(kF32);
        for (int row = 0; row < rows_; ++row)
          store((load(queries[row] + at) + added) * splat(job_.scale), scaled[row] + at);
      }
      make_spans(scaled, queries_[part]);
    }
  }

  void score_keys(const float* bias) {
    quantise_queries(nullptr);
    for (int tile = 0; tile < tiles_; ++tile) {
      fill_rows(bias != nullptr ? bias + tile * kTile : nullptr, rows_, scores_of(tile));
      for (int part = 0; part < std::ssize(job_.head); ++part) {
        const auto* keys = reinterpret_cast<const Block*>(job_.head[part].keys);
        multiply_block<Format, true>(queries_[part], rows_, keys[tile], scores_of(tile));
      }
    }
  }

  /// Scores every query against every distance that any of them needs. Each then takes its own window of those.
  void add_position_scores() {
    const RelativeBias& relative = job_.relative;
    quantise_queries(relative.query_bias);
    const int first_tile = (relative.first_column - (rows_ - 1)) / kTile;
    const int end_tile = ceil_div(relative.first_column + length_, kTile);
    const Rows by_distance{scores_of(tiles_)[0], (tiles_ + 3) * kTile};
    HWY_ALIGN TileRow sums[kMaxLinearRows];
    for (int tile = first_tile; tile < end_tile; ++tile) {
      const auto* keys = reinterpret_cast<const Block*>(relative.keys) + tile;
      multiply_block<Format, false>(queries_[0], rows_, keys[0], sums);
      for (int part = 1; part < std::ssize(job_.head); ++part)
        multiply_block<Format, true>(queries_[part], rows_, keys[part * relative.tiles], sums);
      for (int row = 0; row < rows_; ++row)
        std::memcpy(by_distance[row] + (tile - first_tile) * kTile, sums[row], sizeof(TileRow));
    }
    for (int row = 0; row < rows_; ++row) {
      const float* window = by_distance[row] + (relative.first_column - row - first_tile * kTile);
      // What this adds past the last key means nothing, and softmax_row() overwrites it.
      for (int key = 0; key < tiles_ * kTile; key += kLanes) {
        float* scores = scores_of(key / kTile)[row] + key % kTile;
        store(load(scores) + load(window + key), scores);
      }
    }
  }

  void fill_hidden(int row, float value) const {
    const KeyRange visible = job_.visible.empty() ? KeyRange{0, length_} : job_.visible[row];
    for (const auto [first, end] : {KeyRange{0, visible.first}, KeyRange{visible.end, tiles_ * kTile}}) {
      for (int key = first; key < end; key = round_up(key + 1, kTile))
        std::fill_n(scores_of(key / kTile)[row] + key % kTile, std::min(end - key, kTile - key % kTile), value);
    }
  }

  template <typename Visit>
  HWY_INLINE void for_each_vector(int row, const Visit& visit) const {
    for (int tile = 0; tile < tiles_; ++tile) {
      for (int at = 0; at < kTile; at += kLanes) visit(scores_of(tile)[row] + at);
    }
  }

  void softmax_row(int row) const {
    fill_hidden(row, kHidden);
    Floats peak = splat(kHidden);
    for_each_vector(row, [&](const float* scores) HWY_ATTR { peak = hn::Max(peak, load(scores)); });
    peak = hn::MaxOfLanes(kF32, peak);
    Floats sums = hn::Zero(kF32);
    for_each_vector(row, [&](float* scores) HWY_ATTR {
      const Floats weight = exp2((load(scores) - peak) * splat(std::numbers::log2e_v<float>));
      sums += weight;
      store(weight, scores);
    });
    const Floats factor = splat(1) / hn::SumOfLanes(kF32, sums);
    for_each_vector(row, [&](float* scores) HWY_ATTR { store(load(scores) * factor, scores); });
    fill_hidden(row, 0);
  }

  const MatmulAttention& job_;
  int rows_;
  int length_;
  int tiles_;
  TileRow* scores_;
  Span queries_[kMaxHeadTiles][kMaxLinearRows];
};

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
