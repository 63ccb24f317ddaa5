// How a page of the cache holds keys and values, and the product that reads them.
//
// Everything is a "square": 64 columns of 32-bit lanes, in as many steps as 64 inputs take. A lane is one float or
// four codes. A product can take either square along the vectors and the other one lane at a time, so one layout serves
// both a prompt, whose queries fill the vectors, and a single token, for which the keys do.

#pragma once

#include <bit>

#include "kernels/f32-inl.h"
#include "kernels/int8-inl.h"
#include "kernels/linear-inl.h"
#include "kernels/paged_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

using Lane = std::int32_t;
using LaneRow = Lane[kTile];

HWY_INLINE Ints load(const Lane* from) { return hn::LoadU(kI32, from); }
HWY_INLINE void store(Ints lanes, Lane* to) { hn::StoreU(lanes, kI32, to); }

/// What differs between the two caches. Queries and softmax's weights are a product's unsigned side.
template <typename Format>
struct PageFormat;

template <>
struct PageFormat<F32> {
  static constexpr int kInputsPerLane = 1;
  static constexpr Lane kUnsignedOffset = 0;
  static constexpr float kLargestWeight = 1;

  static float scale_of(const F32::Span&) { return 1; }
  static Lane start_of(const F32::Span&) { return 0; }
  static HWY_INLINE Floats scales_of(const F32::Block&, int) { return splat(1); }
  static float value_scale(float /*peak*/) { return 1; }

  static HWY_INLINE Ints with_input(Ints /*lanes*/, Floats values, int /*place*/) { return hn::BitCast(kI32, values); }
  static HWY_INLINE Ints pack_weights(const Floats (&weights)[1]) { return hn::BitCast(kI32, weights[0]); }

  /// As BoundedSum, for lanes that hold floats.
  struct ScoreSum {
    HWY_INLINE ScoreSum() : sum(hn::Zero(kF32)) {}
    explicit HWY_INLINE ScoreSum(Ints start) : sum(hn::BitCast(kF32, start)) {}
    HWY_INLINE void add(Bytes left, Bytes right) {
      sum = hn::MulAdd(hn::BitCast(kF32, left), hn::BitCast(kF32, right), sum);
    }
    Floats sum;
  };
  using ValueSum = ScoreSum;
  static HWY_INLINE Floats finish(ScoreSum sum) { return sum.sum; }
};

/// Keys and queries are Int8's spans, so their product is bounded and may be summed in 16 bits. Values have a scale
/// for each position, which goes into the weights: the first token takes most attention but has a tiny value.
template <>
struct PageFormat<Int8> {
  static constexpr int kInputsPerLane = 4;
  static constexpr Lane kUnsignedOffset = static_cast<Lane>(0x01010101U * Int8::kBlockOffset);
  /// A weight fits a byte, which may be signed, and without VNNI a pair of products fits in 16 bits. The rest is room
  /// for rough_exp2's error.
  static constexpr float kLargestWeight = kLeftIsSigned ? 126.5F : kSumsIn16Bits ? 127.5F : 253.5F;

  static float scale_of(const Int8::Span& span) { return span.scale; }
  static Lane start_of(const Int8::Span& span) { return span.start; }
  static HWY_INLINE Floats scales_of(const Int8::Block& block, int column) { return load(block.scales + column); }
  static float value_scale(float peak) { return std::max(peak / Int8::kLargestCode, 1e-6F); }

  static HWY_INLINE Ints with_input(Ints lanes, Floats values, int place) {
    const Ints code = hn::BitCast(kI32, values + splat(kRoundingBias)) & hn::Set(kI32, 0xFF);
    return hn::AndNot(hn::ShiftLeftSame(hn::Set(kI32, 0xFF), 8 * place), lanes) | hn::ShiftLeftSame(code, 8 * place);
  }
  static HWY_INLINE Ints pack_weights(const Floats (&weights)[4]) {
    return hn::Or3(hn::NearestInt(weights[0]), hn::ShiftLeft<8>(hn::NearestInt(weights[1])),
                   hn::ShiftLeft<16>(hn::NearestInt(weights[2]))) |
           hn::ShiftLeft<24>(hn::NearestInt(weights[3]));
  }

  using ScoreSum = BoundedSum;
  using ValueSum = WideSum;
  static HWY_INLINE Floats finish(const auto& sum) { return hn::ConvertTo(kF32, sum.total()); }
};

/// One tile of a query or a key. Both have outliers, so where they are rounded they are rotated first.
template <typename Format>
HWY_INLINE typename Format::Span head_span(const float* values) {
  HWY_ALIGN TileRow rotated;
  if constexpr (!Format::kExact) hadamard_span(std::exchange(values, rotated), rotated);
  typename Format::Span span;
  Format::make_spans({values}, 1, &span);
  return span;
}

/// One head's part of a page. Keys have a column for each position, and values one for each channel.
template <typename Format>
class Page {
 public:
  using Form = PageFormat<Format>;
  static constexpr int kSteps = kTile / Form::kInputsPerLane;
  /// The two rows after a square of keys.
  static constexpr int kScaleRow = kSteps;
  static constexpr int kStartRow = kSteps + 1;

  static constexpr std::size_t bytes(int tiles) { return sizeof(LaneRow) * (2 + tiles * (2 * kSteps + 2)); }

  Page(const PagedHead& head, int index) : rows_(reinterpret_cast<LaneRow*>(head.page(index))), tiles_(head.tiles) {}

  /// Of each position's value: log2 of its scale, and 1 over it.
  float* log_scales() const { return reinterpret_cast<float*>(rows_[0]); }
  float* inverse_scales() const { return reinterpret_cast<float*>(rows_[1]); }
  LaneRow* keys(int tile) const { return rows_ + 2 + tile * (kSteps + 2); }
  LaneRow* values(int tile) const { return keys(tiles_) + tile * kSteps; }

  /// Starts to fetch one of `parts` shares of the page.
  HWY_INLINE void prefetch(int part, int parts) const {
    const int rows = static_cast<int>(bytes(tiles_) / sizeof(LaneRow));
    for (int row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
      for (int at = 0; at < kTile; at += 16) __builtin_prefetch(rows_[row] + at, 0, 2);
    }
  }

  void store_key(const float* key, int slot) const {
    for (int tile = 0; tile < tiles_; ++tile) {
      const auto span = head_span<Format>(key + tile * kTile);
      Lane lanes[kSteps];
      hwy::CopyBytes<sizeof lanes>(&span, lanes);
      for (int step = 0; step < kSteps; ++step) keys(tile)[step][slot] = lanes[step];
      keys(tile)[kScaleRow][slot] = std::bit_cast<Lane>(Form::scale_of(span));
      keys(tile)[kStartRow][slot] = Form::start_of(span);
    }
  }

  void store_value(const float* value, int slot) const {
    Floats peak = hn::Zero(kF32);
    for (int at = 0; at < tiles_ * kTile; at += kLanes) peak = hn::Max(peak, hn::Abs(load(value + at)));
    const float scale = Form::value_scale(hn::ReduceMax(kF32, peak));
    log_scales()[slot] = std::log2(scale);
    inverse_scales()[slot] = 1 / scale;
    for (int at = 0; at < tiles_ * kTile; at += kLanes) {
      Lane* lanes = values(at / kTile)[slot / Form::kInputsPerLane] + at % kTile;
      store(Form::with_input(load(lanes), load(value + at) * splat(1 / scale), slot % Form::kInputsPerLane), lanes);
    }
  }

 private:
  LaneRow* rows_;
  int tiles_;
};

/// Vectors of columns that one product takes, and the columns in them.
constexpr int kStripVectors = 2;
constexpr int kStrip = kStripVectors * kLanes;
/// The rows beside them, for which there are registers.
constexpr int kStripRows = kLanes == 16 ? 8 : 4;

/// Adds the products of a strip of one square's columns with `Height` rows, whose steps are `RowStep` lanes apart.
template <typename Format, bool RowsAreUnsigned, int RowStep, int Height, typename AnySum>
HWY_INLINE void multiply_strip(const Lane* const (&rows)[Height], const Lane* strip,
                               AnySum (&totals)[Height][kStripVectors]) {
  HWY_UNROLL(16)
  for (int step = 0; step < Page<Format>::kSteps; ++step) {
    Bytes columns[kStripVectors];
    for (int v = 0; v < kStripVectors; ++v) columns[v] = hn::BitCast(kU8, load(strip + step * kTile + v * kLanes));
    for (int row = 0; row < Height; ++row) {
      const Bytes lane = hn::BitCast(kU8, hn::Set(kI32, rows[row][step * RowStep]));
      for (int v = 0; v < kStripVectors; ++v) {
        totals[row][v].add(RowsAreUnsigned ? lane : columns[v], RowsAreUnsigned ? columns[v] : lane);
      }
    }
  }
}

/// Up to 64 queries, times `factor`, as the columns of a square.
template <typename Format>
void pack_queries(ConstRows queries, int count, float factor, typename Format::Block& block) {
  HWY_ALIGN TileRow tile[kTile];
  for (int row = 0; row < kTile; ++row) {
    for (int at = 0; at < kTile; at += kLanes) {
      store(row < count ? load(queries[row] + at) * splat(factor) : hn::Zero(kF32), tile[row] + at);
    }
    if constexpr (!Format::kExact) hadamard_span(tile[row], tile[row]);
  }
  pack_weights<Format>({tile[0], kTile}, 1, &block);
  Format::separate_steps(block);
}

/// The scores of some keys, each given by its first lane, with a strip of queries. They are added to `scores`, or
/// with `Fresh` to each key's `bias`.
template <typename Format, bool Fresh>
HWY_INLINE void score_keys(const Lane* const (&keys)[kStripRows], const typename Format::Block& queries, int column,
                           const float* bias, TileRow* scores) {
  using Form = PageFormat<Format>;
  typename Form::ScoreSum totals[kStripRows][kStripVectors];
  for (int row = 0; row < kStripRows; ++row) {
    std::ranges::fill(totals[row], typename Form::ScoreSum(hn::Set(kI32, keys[row][Page<Format>::kStartRow * kTile])));
  }
  multiply_strip<Format, false, kTile>(keys, reinterpret_cast<const Lane*>(&queries) + column, totals);
  Floats scales[kStripVectors];
  for (int v = 0; v < kStripVectors; ++v) scales[v] = Form::scales_of(queries, column + v * kLanes);
  for (int row = 0; row < kStripRows; ++row) {
    const Floats key_scale = hn::BitCast(kF32, hn::Set(kI32, keys[row][Page<Format>::kScaleRow * kTile]));
    for (int v = 0; v < kStripVectors; ++v) {
      float* score = scores[row] + column + v * kLanes;
      const Floats product = Form::finish(totals[row][v]) * scales[v];
      store(hn::MulAdd(product, key_scale, Fresh ? splat(bias[row]) : load(score)), score);
    }
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
