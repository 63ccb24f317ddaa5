// The reference precision: spans and blocks are plain floats. It has the same members as Int8.

#pragma once

#include <cstring>
#include <string_view>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

struct F32 {
  static constexpr bool kExact = true;
  using CacheValue = float;
  static constexpr std::string_view kLayout = "floats";

  struct Span {
    TileRow values;
  };
  struct alignas(64) Block {
    /// [input][output]
    TileRow values[kTile];
  };

  using Int4Block = Block;

  static void make_spans(ConstRows values, int rows, Span* spans) {
    for (int row = 0; row < rows; ++row) std::memcpy(spans[row].values, values[row], sizeof(Span));
  }
  static void make_spans_for_unsigned(ConstRows values, int rows, Span* spans) { make_spans(values, rows, spans); }
  static void make_block(const TileRow* values, Block& block) { std::memcpy(block.values, values, sizeof block); }

  template <typename WeightOf>
  static HWY_INLINE void make_unsigned_columns(const WeightOf& weight_of, TileRow* /*scratch*/, int column,
                                               Block& block) {
    for (int input = 0; input < kTile; ++input) store(weight_of(input, 0), block.values[input] + column);
  }

  static void scale_columns(Floats factor, int column, Block& block) {
    for (TileRow& row : block.values) store(load(row + column) * factor, row + column);
  }

  static float weight(const Block& block, int input, int output) { return block.values[input][output]; }
  static void separate_steps(Block& /*block*/) {}

  template <typename AnyBlock>
  static constexpr int kPassVectors = 2;

  template <int Height, int Vectors, bool Accumulate, bool Prefetch>
  static HWY_INLINE void multiply(const Span* rows, const Block& block, int column, TileRow* sums) {
    Floats totals[Height][Vectors];
    for (auto& row : totals) std::ranges::fill(row, hn::Zero(kF32));
    HWY_UNROLL(2)
    for (int input = 0; input < kTile; ++input) {
      Floats weights[Vectors];
      for (int v = 0; v < Vectors; ++v) weights[v] = load(block.values[input] + column + v * kLanes);
      for (int line = 0; Prefetch && line < Vectors * kLanes; line += 16) {
        __builtin_prefetch((&block)[1].values[input] + column + line);
      }
      for (int row = 0; row < Height; ++row) {
        const Floats value = splat(rows[row].values[input]);
        for (int v = 0; v < Vectors; ++v) totals[row][v] = hn::MulAdd(weights[v], value, totals[row][v]);
      }
    }
    for (int row = 0; row < Height; ++row) {
      for (int v = 0; v < Vectors; ++v) {
        float* sum = sums[row] + column + v * kLanes;
        store(Accumulate ? totals[row][v] + load(sum) : totals[row][v], sum);
      }
    }
  }
};

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
