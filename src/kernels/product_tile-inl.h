// The sums of a matmul that stay in registers: a few rows by a few vectors of outputs.

#pragma once

#include "kernels/dot_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

/// Four inputs make a step: what one 32-bit lane multiplies at once.
constexpr int kStepsPerTile = kTile / 4;

/// With `InPairs` it uses i8mm, and the weights are ordered by interleave_steps().
template <int Height, int Vectors, bool InPairs>
class ProductTile {
 public:
  /// `start(row, vector)` gives the first value of each sum.
  template <typename Start>
  explicit HWY_INLINE ProductTile(const Start& start) {
    for (int row = 0; row < Height; ++row) {
      for (int v = 0; v < Vectors; ++v) sums_[row][v] = BoundedSum(start(row, v));
    }
  }

  /// Adds the products of each row's 64 `codes` with `weights(step, vector)`.
  template <typename Row, typename Weights>
  HWY_INLINE void add(const Row* rows, const Weights& weights) {
    HWY_UNROLL(16)
    for (int step = 0; step < kStepsPerTile; ++step) {
      Bytes columns[Vectors];
      for (int v = 0; v < Vectors; ++v) columns[v] = weights(step, v);
      for (int row = 0; row < Height; ++row) {
        const Bytes codes = broadcast_step(rows[row].codes, step);
        for (int v = 0; v < Vectors; ++v) sums_[row][v].add(columns[v], codes);
      }
    }
  }

  HWY_INLINE Ints total(int row, int vector) const { return sums_[row][vector].total(); }

 private:
  BoundedSum sums_[Height][Vectors];
};

#ifdef HEARTH_HAS_I8MM

constexpr bool kHasMatrixProduct = true;

/// Each side holds two rows of eight bytes. `sums` is [row of `left`][row of `right`].
HWY_INLINE void add_matrix_product(Bytes left, Bytes right, Ints& sums) {
  sums.raw = vmmlaq_s32(sums.raw, hn::BitCast(kI8, left).raw, hn::BitCast(kI8, right).raw);
  keep_in_register(sums);
}

/// A register holds two rows by two outputs. An odd last row is paired with itself.
template <int Height, int Vectors>
class ProductTile<Height, Vectors, true> {
 public:
  template <typename Start>
  explicit HWY_INLINE ProductTile(const Start& start) {
    for (int pair = 0; pair < kPairs; ++pair) {
      for (int v = 0; v < Vectors; ++v) {
        for (int side = 0; side < 2; ++side)
          sums_[pair][side][v] = halves(side, start(2 * pair, v), start(partner(pair), v));
      }
    }
  }

  template <typename Row, typename Weights>
  HWY_INLINE void add(const Row* rows, const Weights& weights) {
    const hn::Half<decltype(kI8)> eight;
    HWY_UNROLL(8)
    for (int step = 0; step < kStepsPerTile; step += 2) {
      Bytes codes[kPairs];
      for (int pair = 0; pair < kPairs; ++pair) {
        codes[pair] = hn::BitCast(kU8, hn::Combine(kI8, hn::LoadU(eight, rows[partner(pair)].codes + 4 * step),
                                                   hn::LoadU(eight, rows[2 * pair].codes + 4 * step)));
      }
      for (int side = 0; side < 2; ++side) {
        for (int v = 0; v < Vectors; ++v) {
          const Bytes columns = weights(step + side, v);
          for (int pair = 0; pair < kPairs; ++pair) add_matrix_product(codes[pair], columns, sums_[pair][side][v]);
        }
      }
    }
  }

  HWY_INLINE Ints total(int row, int vector) const {
    return halves(row % 2, sums_[row / 2][0][vector], sums_[row / 2][1][vector]);
  }

 private:
  static constexpr int kPairs = (Height + 1) / 2;
  static constexpr int partner(int pair) { return std::min(2 * pair + 1, Height - 1); }

  /// The lower halves of both vectors for side 0, and else the upper ones.
  static HWY_INLINE Ints halves(int side, Ints first, Ints second) {
    return side == 0 ? hn::ConcatLowerLower(kI32, second, first) : hn::ConcatUpperUpper(kI32, second, first);
  }

  Ints sums_[kPairs][2][Vectors];
};

#else
constexpr bool kHasMatrixProduct = false;
#endif

/// For i8mm, turns two steps of four outputs into the eight inputs of two outputs, and those of the other two.
HWY_INLINE void interleave_steps(Bytes& first, Bytes& second) {
  if constexpr (kHasMatrixProduct) {
    const Ints even = hn::BitCast(kI32, first);
    const Ints odd = hn::BitCast(kI32, second);
    first = hn::BitCast(kU8, hn::InterleaveLower(kI32, even, odd));
    second = hn::BitCast(kU8, hn::InterleaveUpper(kI32, even, odd));
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
