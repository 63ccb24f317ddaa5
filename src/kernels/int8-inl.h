// The 8-bit precision. Every 64 values, of activations and of weights alike, have a scale of their own, so an outlier
// coarsens only its neighbours.
//
// Without a dot product instruction, bytes are multiplied into 16 bits, and widening each of those would halve the
// speed. So we add all 16 of a span in 16 bits and widen once. A 16-bit lane then holds the dot product of two
// "halves": the 32 codes at places 0 and 1, or 2 and 3, of every four. The scales keep each half shorter than 181 as a
// vector, so by Cauchy-Schwarz no product reaches 181^2 < 2^15, whatever the input. That costs under one bit of
// precision, and every instruction set gets the same integers.

#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "kernels/product_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

struct Int8 {
  static constexpr bool kExact = false;
  using CacheValue = hwy::float16_t;

  static constexpr int kSteps = kStepsPerTile;
  /// Rounding 32 codes adds at most sqrt(32) / 2 to this, which stays under 181.
  static constexpr float kLongestHalf = 178;
  static constexpr float kLargestCode = 127;
  /// Where the instructions multiply unsigned by signed bytes, a block's codes carry this offset.
  static constexpr int kBlockOffset = kLeftIsSigned ? 0 : 128;
  static constexpr std::string_view kLayout = kHasMatrixProduct ? "signed pairs"
                                              : kLeftIsSigned   ? "signed"
                                                                : "unsigned";
  /// Keeps the scale of an all-zero span finite.
  static constexpr float kSmallestSquare = 1e-24F;

  struct Span {
    std::int8_t codes[kTile];
    float scale;
    /// The first value of each 32-bit sum (or of its two 16-bit halves). It cancels the block's offset.
    std::int32_t start;
  };
  /// [step][output][input within the step], after interleave_steps().
  using Codes = std::uint8_t[kSteps][kTile][4];
  struct alignas(64) Block {
    Codes codes;
    TileRow scales;
  };

  struct alignas(64) Int4Block {
    /// As in Block, with two steps' 4-bit codes in each byte.
    std::uint8_t codes[kSteps / 2][kTile][4];
    TileRow scales;
  };

  /// Up to kSpansAtOnce. Each stage is a long chain of dependent steps, so it is done for all rows before the next.
  static HWY_INLINE void make_spans(ConstRows values, int rows, Span* spans) {
    // Four lanes for each row.
    HWY_ALIGN float squares[4 * kSpansAtOnce] = {};
    HWY_ALIGN float peaks[4 * kSpansAtOnce] = {};
    for (int row = 0; row < rows; ++row) measure_span(values[row], squares + 4 * row, peaks + 4 * row);
    HWY_ALIGN float scales[4 * kSpansAtOnce];
    HWY_ALIGN float factors[4 * kSpansAtOnce];
    for (int at = 0; at < 4 * rows; at += kLanes) {
      const Floats by_length = hn::Sqrt(load(squares + at) + splat(kSmallestSquare)) * splat(1 / kLongestHalf);
      Floats scale = hn::Max(by_length, load(peaks + at) * splat(1 / kLargestCode));
      scale = hn::Max(scale, hn::Reverse2(kF32, scale));
      scale = hn::Max(scale, hn::Reverse4(kF32, scale));
      store(scale, scales + at);
      store(splat(1) / scale, factors + at);
    }
    for (int row = 0; row < rows; ++row) {
      spans[row].scale = scales[4 * row];
      write_codes(values[row], splat(factors[4 * row]), spans[row]);
    }
  }

  /// For a block that make_unsigned_columns() fills, which has no offset to cancel.
  static void make_spans_for_unsigned(ConstRows values, int rows, Span* spans) {
    make_spans(values, rows, spans);
    for (int row = 0; row < rows; ++row) spans[row].start = 0;
  }

  /// `values` is [input][output].
  static void make_block(const TileRow* values, Block& block) {
    for (int column = 0; column < kTile; column += kLanes) {
      Floats squares[2] = {splat(kSmallestSquare), splat(kSmallestSquare)};
      Floats peak = hn::Zero(kF32);
      HWY_UNROLL(4)
      for (int input = 0; input < kTile; ++input) {
        const Floats value = load(values[input] + column);
        squares[input / 2 % 2] = hn::MulAdd(value, value, squares[input / 2 % 2]);
        peak = hn::Max(peak, hn::Abs(value));
      }
      const Floats by_length = hn::Sqrt(hn::Max(squares[0], squares[1])) * splat(1 / kLongestHalf);
      write_columns(values, column, hn::Max(by_length, peak * splat(1 / kLargestCode)), kBlockOffset, block);
    }
  }

  /// Tries a few scales for each output, and keeps the one whose levels fit best.
  static void make_block(const TileRow* values, Int4Block& block) {
    for (int column = 0; column < kTile; column += kLanes) {
      Floats extreme = splat(kSmallestSquare);
      for (int input = 0; input < kTile; ++input) {
        const Floats value = load(values[input] + column);
        extreme = hn::IfThenElse(hn::Abs(value) > hn::Abs(extreme), value, extreme);
      }
      Floats best_fit = splat(-1);
      Floats best_factor = hn::Zero(kF32);
      Floats best_scale = hn::Zero(kF32);
      // The level that the extreme value aims for. A scale may be negative, so it can have either end.
      for (const float aim : {-36.F, -32.F, -28.F, 28.F, 32.F}) {
        const Floats factor = splat(aim) / extreme;
        Floats products = hn::Zero(kF32);
        Floats squares = splat(kSmallestSquare);
        for (int input = 0; input < kTile; ++input) {
          const Floats value = load(values[input] + column);
          const Ints code = hn::BitCast(kI32, level_codes(hn::BitCast(kU8, nearest_level(value * factor))));
          const Floats level =
              hn::ConvertTo(kF32, hn::ShiftRight<24>(hn::ShiftLeft<24>(code ^ hn::Set(kI32, kBlockOffset))));
          products = hn::MulAdd(level, value, products);
          squares = hn::MulAdd(level, level, squares);
        }
        const Floats scale = products / squares;
        const auto better = scale * products > best_fit;
        best_fit = hn::IfThenElse(better, scale * products, best_fit);
        best_factor = hn::IfThenElse(better, factor, best_factor);
        best_scale = hn::IfThenElse(better, scale, best_scale);
      }
      store(best_scale, block.scales + column);
      for (int pair = 0; pair < kSteps / 2; ++pair) {
        Ints word = hn::Zero(kI32);
        for (int input = 0; input < 8; ++input) {
          const Ints index = nearest_level(load(values[8 * pair + input] + column) * best_factor);
          word |= hn::ShiftLeftSame(index, input % 4 * 8 + input / 4 * 4);
        }
        hn::Store(hn::BitCast(kU8, word), kU8, block.codes[pair][column]);
      }
    }
  }

  /// Also starts fetching the block that follows.
  static HWY_INLINE void expand(const Int4Block& packed, Block& block) {
    for (int pair = 0; pair < kSteps / 2; ++pair) {
      for (int column = 0; column < kTile; column += kLanes) {
        if (column % 16 == 0) __builtin_prefetch((&packed)[1].codes[pair][column], 0, 2);
        store_steps(load_codes(packed, 2 * pair, column), load_codes(packed, 2 * pair + 1, column), pair, column,
                    block.codes);
      }
    }
    std::ranges::copy(packed.scales, block.scales);
  }

  /// One vector of columns of softmax's weights, from 0 to about 1. It calls `weight_of(input, half)` once for each.
  template <typename WeightOf>
  static HWY_INLINE void make_unsigned_columns(const WeightOf& weight_of, TileRow* scratch, int column, Block& block) {
    Floats scale = splat(1.01F / (kLeftIsSigned ? kLargestCode : 255));
    if constexpr (kSumsIn16Bits) {
      Floats squares[2];
      set_to_zero(squares);
      for (int first = 0; first < kTile; first += 4) {
        for (int place = 0; place < 4; ++place) {
          const Floats weight = weight_of(first + place, place / 2);
          squares[place / 2] = hn::MulAdd(weight, weight, squares[place / 2]);
          store(weight, scratch[first + place] + column);
        }
      }
      scale = hn::Max(scale, hn::Sqrt(hn::Max(squares[0], squares[1])) * splat(1 / kLongestHalf));
      write_columns(scratch, column, scale, 0, block);
    } else {
      store(scale, block.scales + column);
      write_columns_of(weight_of, column, scale, 0, block.codes);
    }
  }

  static HWY_INLINE void scale_columns(Floats factor, int column, Block& block) {
    store(load(block.scales + column) * factor, block.scales + column);
  }

  static float weight(const Block& block, int input, int output) {
    const int step = input / 4;
    const std::uint8_t code =
        kHasMatrixProduct
            ? block.codes[step / 2 * 2 + output / 2 % 2][output / 4 * 4 + output % 2 * 2 + step % 2][input % 4]
            : block.codes[step][output][input % 4];
    return static_cast<float>(static_cast<std::int8_t>(code ^ kBlockOffset)) * block.scales[output];
  }

  /// Makes a block [step][output][input within the step] on any instruction set, and so unfit for multiply().
  static void separate_steps(Block& block) {
    for (int step = 0; kHasMatrixProduct && step < kSteps; step += 2) {
      for (int column = 0; column < kTile; column += kLanes) {
        const Ints low = hn::BitCast(kI32, load_codes(block, step, column));
        const Ints high = hn::BitCast(kI32, load_codes(block, step + 1, column));
        hn::Store(hn::BitCast(kU8, hn::ConcatEven(kI32, high, low)), kU8, block.codes[step][column]);
        hn::Store(hn::BitCast(kU8, hn::ConcatOdd(kI32, high, low)), kU8, block.codes[step + 1][column]);
      }
    }
  }

  /// Vectors of outputs in a pass of three to six rows. Six by two are 12 sums, 2 weights, a row and a product: all 16
  /// registers. Where there are 32, a wider pass is no faster, as its scaling at the end overlaps with no products.
  /// Arm's dot products are the exception: each row takes a load of its own, which a wider pass shares among more
  /// outputs.
  template <typename AnyBlock>
  static constexpr int kPassVectors = HWY_ARCH_ARM && !kSumsIn16Bits && std::is_same_v<AnyBlock, Block> ? 4 : 2;

  /// `Height` rows times `Vectors` vectors of a block's outputs, from `column` on.
  template <int Height, int Vectors, bool Accumulate, bool Prefetch, typename AnyBlock>
  static HWY_INLINE void multiply(const Span* rows, const AnyBlock& block, int column, TileRow* sums) {
    ProductTile<Height, Vectors, kHasMatrixProduct && std::is_same_v<AnyBlock, Block>> products(
        [&](int row, int /*vector*/) HWY_ATTR { return hn::Set(kI32, rows[row].start); });
    products.add(rows, [&](int step, int v) HWY_ATTR {
      if (Prefetch && v * kLanes % 16 == 0)
        __builtin_prefetch((&block)[kBlocksAhead].codes[step * std::size(block.codes) / kSteps][column + v * kLanes]);
      return load_codes(block, step, column + v * kLanes);
    });
    Floats scales[Vectors];
    for (int v = 0; v < Vectors; ++v) {
      if (Prefetch) __builtin_prefetch((&block)[kBlocksAhead].scales + column + v * kLanes);
      scales[v] = load(block.scales + column + v * kLanes);
    }
    for (int row = 0; row < Height; ++row) {
      const Floats scale = splat(rows[row].scale);
      for (int v = 0; v < Vectors; ++v) {
        float* sum = sums[row] + column + v * kLanes;
        const Floats product = hn::ConvertTo(kF32, products.total(row, v)) * scales[v];
        store(Accumulate ? hn::MulAdd(product, scale, load(sum)) : product * scale, sum);
      }
    }
  }

  /// Rounds one vector of the columns of `values`, which is [input][output].
  static HWY_INLINE void write_columns(const TileRow* values, int column, Floats scale, float offset, Codes& target) {
    write_columns_of([&](int input, int /*half*/) HWY_ATTR { return load(values[input] + column); }, column, scale,
                     offset, target);
  }

 private:
  template <typename ValueOf>
  static HWY_INLINE void write_columns_of(const ValueOf& value_of, int column, Floats scale, float offset,
                                          Codes& target) {
    const Floats factor = splat(1) / scale;
    const Floats bias = splat(kRoundingBias + (kLeftIsSigned ? 128 : offset));
    const auto step_codes = [&](int step) HWY_ATTR {
      // Bits 8 to 21 of each are 0, and the shifts push out the bias above them, in all but the lowest byte.
      Ints codes[4];
      for (int place = 0; place < 4; ++place) {
        codes[place] = hn::BitCast(kI32, hn::MulAdd(value_of(4 * step + place, place / 2), factor, bias));
      }
      const Ints low = (codes[0] | hn::ShiftLeft<8>(codes[1])) & hn::Set(kI32, 0xFFFF);
      const Ints word = low | hn::ShiftLeft<16>(codes[2]) | hn::ShiftLeft<24>(codes[3]);
      return kLeftIsSigned ? hn::BitCast(kU8, word) ^ hn::Set(kU8, 128) : hn::BitCast(kU8, word);
    };
    for (int pair = 0; pair < kSteps / 2; ++pair)
      store_steps(step_codes(2 * pair), step_codes(2 * pair + 1), pair, column, target);
  }

  static HWY_INLINE void write_columns(const TileRow* values, int column, Floats scale, float offset, Block& block) {
    store(scale, block.scales + column);
    write_columns(values, column, scale, offset, block.codes);
  }

  static HWY_INLINE void store_steps(Bytes first, Bytes second, int pair, int column, Codes& codes) {
    interleave_steps(first, second);
    hn::Store(first, kU8, codes[2 * pair][column]);
    hn::Store(second, kU8, codes[2 * pair + 1][column]);
  }

  /// What the 4-bit codes stand for: closer together near 0, as weights are. No half of them can be longer than 181.
  static constexpr std::array<int, 16> kLevels = {-32, -25, -20, -16, -12, -9, -6, -3, 0, 3, 6, 9, 13, 17, 22, 28};

  static HWY_INLINE Ints nearest_level(Floats value) {
    Ints index = hn::Zero(kI32);
    HWY_UNROLL(15)
    for (std::size_t level = 1; level < kLevels.size(); ++level) {
      const auto above = hn::RebindMask(kI32, value > splat(0.5F * (kLevels[level - 1] + kLevels[level])));
      index = hn::MaskedAddOr(index, above, index, hn::Set(kI32, 1));
    }
    return index;
  }

  static HWY_INLINE Bytes level_codes(Bytes indices) {
    alignas(16) static constexpr auto kCodes = [] {
      std::array<std::uint8_t, 16> codes{};
      std::ranges::transform(kLevels, codes.begin(), [](int level) { return level + kBlockOffset; });
      return codes;
    }();
    return hn::TableLookupBytes(hn::LoadDup128(kU8, kCodes.data()), indices);
  }

  /// Each result has four lanes, of which the largest counts.
  static HWY_INLINE void measure_span(const float* values, float* half_squares, float* peaks) {
    Floats squares = hn::Zero(kF32);
    Floats peak = hn::Zero(kF32);
    for (int at = 0; at < kTile; at += kLanes) {
      const Floats value = load(values + at);
      squares = hn::MulAdd(value, value, squares);
      // The sum of a pair of products saturates unless the pair of codes, times 255, fits in 16 bits.
      peak = hn::Max(peak, hn::Max(hn::Abs(value), hn::Abs(value + hn::Reverse2(kF32, value))));
    }
    const hn::FixedTag<float, 4> quad;
    hn::Store(fold_to_quad(kF32, squares + hn::Reverse2(kF32, squares), Sum()), quad, half_squares);
    hn::Store(fold_to_quad(kF32, peak, Largest()), quad, peaks);
  }

  static HWY_INLINE void write_codes(const float* values, Floats factor, Span& span) {
    Ints total = hn::Zero(kI32);
    for (int at = 0; at < kTile; at += 4 * kLanes) {
      Ints codes[4];
      for (int v = 0; v < 4; ++v) {
        const Floats biased = hn::MulAdd(load(values + at + v * kLanes), factor, splat(kRoundingBias));
        total += codes[v] = hn::BitCast(kI32, biased) - hn::BitCast(kI32, splat(kRoundingBias));
      }
      const auto low = hn::OrderedDemote2To(kI16, codes[0], codes[1]);
      const auto high = hn::OrderedDemote2To(kI16, codes[2], codes[3]);
      hn::StoreU(hn::OrderedDemote2To(kI8, low, high), kI8, span.codes + at);
    }
    const auto halves = fold_to_quad(kI32, total + hn::Reverse2(kI32, total), Sum());
    const auto first = -kBlockOffset * static_cast<std::uint32_t>(hn::GetLane(halves));
    const auto second = -kBlockOffset * static_cast<std::uint32_t>(hn::ExtractLane(halves, 2));
    span.start = static_cast<std::int32_t>(kSumsIn16Bits ? (first & 0xFFFF) | second << 16 : first + second);
  }

  static HWY_INLINE Bytes load_codes(const Block& block, int step, int column) {
    return hn::Load(kU8, block.codes[step][column]);
  }

  static HWY_INLINE Bytes load_codes(const Int4Block& block, int step, int column) {
    const auto pairs = hn::Load(kU8, block.codes[step / 2][column]);
    return level_codes(step % 2 == 0 ? pairs & hn::Set(kU8, 15) : hn::ShiftRight<4>(pairs));
  }
};

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
