// Matmuls of int8 spans with weights as ggml stores them (kernels/stored_strip.h).
//
// Levels are multiplied unsigned. A group's offset and minimum then come to one "shift" for each output, times the sum
// of the group's inputs, which is worked out once for all outputs.
//
// Without VNNI a group is summed in 16 bits, as in int8-inl.h, where a half of a span is shorter than 181. A lane adds
// 16 products with levels up to 31, or 8 with levels up to 63, so it stays under 181 * 63 * sqrt(8) < 2^15. IQ4's
// levels reach 241, and are widened at every step. Where bytes are multiplied signed, IQ4's levels lose their offset.

#pragma once

#include <numeric>

#include "kernels/int8-inl.h"
#include "kernels/linear-inl.h"
#include "kernels/stored_strip.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

/// Two tiles ahead, into the L1 cache, left small batches waiting for memory a third of the time.
constexpr int kTilesAhead = 8;

/// The sums of a span's values, for each of a tile's groups.
struct GroupSums {
  float of_16[4];
  float of_32[2];
};

inline void sum_groups(const Linear& job, GroupSums* sums) {
  for (int tile = 0; tile < job.input_tiles; ++tile) {
    const Int8::Span* spans = spans_of<Int8>(job.input.from(0, tile * kTile));
    for (int row = 0; row < job.rows; ++row, ++sums) {
      for (int group = 0; group < 4; ++group) {
        const std::int8_t* codes = spans[row].codes + 16 * group;
        sums->of_16[group] = spans[row].scale * static_cast<float>(std::accumulate(codes, codes + 16, 0));
      }
      for (int group = 0; group < 2; ++group) sums->of_32[group] = sums->of_16[2 * group] + sums->of_16[2 * group + 1];
    }
  }
}

/// A tile's scales where they lie in the strip. A weight is scale * level + shift.
template <ElementType Type>
struct PackedScales {
  static constexpr StripLayout kLayout = *strip_layout(Type);

  HWY_INLINE Floats scale(int group, int column) const { return read(0, group, column); }
  HWY_INLINE Floats shift(int group, int column) const {
    return kLayout.has_minimums
               ? read(1, group, column)
               : scale(group, column) * splat(kLeftIsSigned && kLayout.is_nonlinear ? 0 : -kLayout.offset);
  }

  /// `kind` is 0 for a scale, and 1 for a minimum.
  HWY_INLINE Floats read(int kind, int group, int column) const {
    const std::byte* first = tile + kLayout.code_bytes() + kind * kLayout.scale_bytes();
    const int at = group * kTile + column;
    if constexpr (!kLayout.has_factors) return load(reinterpret_cast<const hwy::float16_t*>(first) + at);
    const auto bytes = hn::LoadU(hn::Rebind<std::int8_t, FloatTag>(), reinterpret_cast<const std::int8_t*>(first) + at);
    return hn::ConvertTo(kF32, hn::PromoteTo(kI32, bytes)) * load(factors[kind] + column);
  }

  const std::byte* tile;
  /// Those of the tile's superblock.
  const TileRow* factors;
};

/// The same as floats, for many rows to share.
struct alignas(64) ExpandedScales {
  template <typename Packed>
  explicit HWY_INLINE ExpandedScales(Packed packed) {
    for (int group = 0; group < Packed::kLayout.groups(); ++group) {
      for (int column = 0; column < kTile; column += kLanes) {
        store(packed.scale(group, column), scales[group] + column);
        store(packed.shift(group, column), shifts[group] + column);
      }
    }
  }

  HWY_INLINE Floats scale(int group, int column) const { return load(scales[group] + column); }
  HWY_INLINE Floats shift(int group, int column) const { return load(shifts[group] + column); }

  TileRow scales[4];
  TileRow shifts[4];
};

/// A tile's codes where they lie in the strip.
template <int Bits, bool Nonlinear>
struct PackedLevels {
  static constexpr int kGroup = Bits == 6 ? 16 : 32;
  static constexpr bool kIsLarge = Nonlinear;
  /// Cache lines that a pass fetches, at most: a whole tile with its scales.
  static constexpr int kMostLines = 4 * (2 * Bits + 2);
  using Line = std::uint8_t[kTile][4];

  HWY_INLINE Bytes operator()(int step, int column) const {
    const Bytes pairs = hn::Load(kU8, lines[step / 2][column]);
    const Bytes low = step % 2 == 0 ? pairs & hn::Set(kU8, 15) : hn::ShiftRight<4>(pairs);
    if constexpr (Nonlinear)
      return hn::TableLookupBytes(hn::LoadDup128(kU8, kNonlinearLevels.data()) ^ hn::Set(kU8, kLeftIsSigned ? 128 : 0),
                                  low);
    if constexpr (Bits == 4) return low;
    const int bit = step * (Bits - 4);
    // x86 has no shift of bytes. The mask removes what a wider one brings in from a neighbour.
    const hn::Repartition<std::uint16_t, FloatTag> words;
    const auto plane = hn::BitCast(words, hn::Load(kU8, lines[Int8::kSteps / 2 + bit / 8][column]));
    const auto moved = bit % 8 <= 4 ? hn::ShiftLeftSame(plane, 4 - bit % 8) : hn::ShiftRightSame(plane, bit % 8 - 4);
    return hn::OrAnd(low, hn::BitCast(kU8, moved), hn::Set(kU8, ((1 << (Bits - 4)) - 1) << 4));
  }

  const Line* lines;
};

/// A tile's levels with a byte each, for many rows to share.
template <int Group, bool IsLarge>
struct alignas(64) ExpandedLevels {
  static constexpr int kGroup = Group;
  static constexpr bool kIsLarge = IsLarge;
  /// Two or more passes share a tile.
  static constexpr int kMostLines = 32;

  template <typename Packed>
  explicit HWY_INLINE ExpandedLevels(Packed packed) {
    HWY_UNROLL(16)
    for (int step = 0; step < Int8::kSteps; ++step) {
      for (int column = 0; column < kTile; column += kLanes) hn::Store(packed(step, column), kU8, levels[step][column]);
    }
  }

  HWY_INLINE Bytes operator()(int step, int column) const { return hn::Load(kU8, levels[step][column]); }

  std::uint8_t levels[Int8::kSteps][kTile][4];
};

/// What one pass over a tile fetches into the L2 cache. It does so a little at each step, since a burst would stall it.
struct Prefetch {
  const std::byte* first;
  int bytes;
};

/// `Height` rows times `Vectors` vectors of outputs, for the inputs of one group.
template <int Height, int Vectors, typename Source>
HWY_INLINE void multiply_group(const Int8::Span* rows, const Source& source, int group, int column,
                               const auto& prefetch, Ints (&totals)[Height][Vectors]) {
  constexpr int kGroupSteps = Source::kGroup / 4;
  using GroupSum = std::conditional_t<Source::kIsLarge, WideSum, BoundedSum>;
  GroupSum sums[Height][Vectors];
  for (auto& row : sums) std::ranges::fill(row, GroupSum(hn::Zero(kI32)));
  HWY_UNROLL(8)
  for (int step = group * kGroupSteps; step < (group + 1) * kGroupSteps; ++step) {
    Bytes levels[Vectors];
    for (int v = 0; v < Vectors; ++v) levels[v] = source(step, column + v * kLanes);
    prefetch();
    for (int row = 0; row < Height; ++row) {
      const Bytes codes = broadcast_step(rows[row].codes, step);
      for (int v = 0; v < Vectors; ++v) sums[row][v].add(levels[v], codes);
    }
  }
  for (int row = 0; row < Height; ++row) {
    for (int v = 0; v < Vectors; ++v) totals[row][v] = sums[row][v].total();
  }
}

template <int Height, typename Source, typename Scales>
HWY_NOINLINE void multiply_stored_rows(const Int8::Span* rows, const GroupSums* group_sums, const Source& source,
                                       const Scales& scales, Prefetch ahead, TileRow* sums) {
  constexpr int kVectors = std::min(kTileVectors, Height <= 2 ? 4 : 2);
  constexpr int kGroups = kTile / Source::kGroup;
  constexpr int kAllSteps = Int8::kSteps * kTileVectors / kVectors;
  constexpr int kPerStep = ceil_div(Source::kMostLines, kAllSteps);
  const int stride = ceil_div(ahead.bytes, kAllSteps * kPerStep);
  const auto prefetch = [&]() HWY_ATTR {
    for (int line = 0; line < kPerStep; ++line, ahead.first += stride) __builtin_prefetch(ahead.first, 0, 2);
  };
  HWY_UNROLL(1)
  for (int column = 0; column < kTile; column += kVectors * kLanes) {
    Floats scaled[Height][kVectors];
    HWY_UNROLL(4)
    for (int group = 0; group < kGroups; ++group) {
      Ints totals[Height][kVectors];
      multiply_group(rows, source, group, column, prefetch, totals);
      for (int v = 0; v < kVectors; ++v) {
        const Floats scale = scales.scale(group, column + v * kLanes);
        for (int row = 0; row < Height; ++row) {
          const Floats product = hn::ConvertTo(kF32, totals[row][v]);
          scaled[row][v] = group == 0 ? product * scale : hn::MulAdd(product, scale, scaled[row][v]);
        }
      }
    }
    for (int row = 0; row < Height; ++row) {
      const float* input_sums = kGroups == 4 ? group_sums[row].of_16 : group_sums[row].of_32;
      for (int v = 0; v < kVectors; ++v) {
        const int at = column + v * kLanes;
        Floats sum = hn::MulAdd(scaled[row][v], splat(rows[row].scale), load(sums[row] + at));
        for (int group = 0; group < kGroups; ++group)
          sum = hn::MulAdd(scales.shift(group, at), splat(input_sums[group]), sum);
        store(sum, sums[row] + at);
      }
    }
  }
}

template <int Height = kMaxHeight, typename Source, typename Scales>
HWY_INLINE void multiply_few_stored_rows(int count, const Int8::Span* rows, const GroupSums* group_sums,
                                         const Source& source, const Scales& scales, Prefetch ahead, TileRow* sums) {
  if (count == Height) return multiply_stored_rows<Height>(rows, group_sums, source, scales, ahead, sums);
  if constexpr (Height > 1) multiply_few_stored_rows<Height - 1>(count, rows, group_sums, source, scales, ahead, sums);
}

/// Adds the products of all of a job's rows with one strip.
template <ElementType Type>
void multiply_stored_strip(const Linear& job, const std::byte* strip, TileRow* sums) {
  constexpr StripLayout kLayout = *strip_layout(Type);
  using Packed = PackedLevels<kLayout.bits, kLayout.is_nonlinear>;
  static_assert(Packed::kGroup == kLayout.group);
  constexpr int kBytes = kLayout.tile_bytes() + kLayout.factor_bytes() / 4;
  HWY_ALIGN TileRow factors[2];
  for (int index = 0; index < job.input_tiles; ++index) {
    const auto* stored_factors = reinterpret_cast<const hwy::float16_t*>(strip + kLayout.superblock_offset(index));
    for (int at = 0; index % 4 == 0 && at < kLayout.factor_bytes() / 2; at += kLanes)
      store(load(stored_factors + at), factors[at / kTile] + at % kTile);
    const std::byte* tile = strip + kLayout.tile_offset(index);
    const PackedScales<Type> packed_scales{tile, factors};
    const Int8::Span* rows = spans_of<Int8>(job.input.from(0, index * kTile));
    const GroupSums* group_sums = reinterpret_cast<const GroupSums*>(job.scratch) + index * job.rows;
    const Packed packed{reinterpret_cast<const typename Packed::Line*>(tile)};
    const Prefetch ahead{strip + (index + kTilesAhead) * kBytes, kBytes};
    if (job.rows == 1) {
      multiply_stored_rows<1>(rows, group_sums, packed, packed_scales, ahead, sums);
      continue;
    }
    const ExpandedScales scales(packed_scales);
    if (job.rows <= kMaxHeight) {
      multiply_few_stored_rows(job.rows, rows, group_sums, packed, scales, ahead, sums);
      continue;
    }
    const ExpandedLevels<Packed::kGroup, Packed::kIsLarge> expanded(packed);
    const int passes = ceil_div(job.rows, kMaxHeight);
    const int share = ceil_div(kBytes, passes);
    for (int pass = 0, row = 0; pass < passes; ++pass) {
      const int height = (job.rows - row) / (passes - pass);
      multiply_few_stored_rows(height, rows + row, group_sums + row, expanded, scales,
                               {ahead.first + pass * share, share}, sums + row);
      row += height;
    }
  }
}

template <ElementType... Types>
HWY_INLINE bool multiply_if_one_of(const Linear& job, const WeightStrip& strip, TileRow* sums) {
  return ((strip.type == Types && (multiply_stored_strip<Types>(job, strip.data, sums), true)) || ...);
}

inline void stored_linear(const Linear& job) {
  sum_groups(job, reinterpret_cast<GroupSums*>(job.scratch));
  linear_with<Int8>(job, [&](int index, const float* bias, int column, TileRow* sums) HWY_ATTR {
    using enum ElementType;
    const WeightStrip& strip = job.strips[index];
    fill_rows(bias != nullptr ? bias + column : nullptr, job.rows, sums);
    if (!multiply_if_one_of<q4_k, q6_k, q5_k, q4_0, q4_1, q5_0, q5_1, iq4_nl, iq4_xs>(job, strip, sums))
      multiply_tile<Int8>(job, reinterpret_cast<const Int8::Block*>(strip.data), bias, column, sums);
  });
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
