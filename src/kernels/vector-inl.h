// Vector types and small functions that all kernels share. Like every -inl.h, this is compiled once per instruction
// set.

#pragma once

#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

#include "kernels/kernels.h"
#include "kernels/target-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<hn::RebindToSigned<FloatTag>>;
constexpr FloatTag kF32;
constexpr hn::RebindToSigned<FloatTag> kI32;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kF32));
constexpr int kTileVectors = kTile / kLanes;

/// Rows whose tiles are finished together, so that their chains of dependent steps overlap.
constexpr int kSpansAtOnce = 8;

/// Makes the Hadamard transform of a span a rotation.
constexpr float kHadamardScale = 0.125F;
static_assert(kHadamardScale * kHadamardScale * kTile == 1);

/// Adding this leaves the nearest integer in a float's low bits.
constexpr float kRoundingBias = 12582912;

/// The score of a key that a query must not see.
constexpr float kHidden = -std::numeric_limits<float>::infinity();

using TileRow = float[kTile];
alignas(64) constexpr TileRow kZeros = {};

HWY_INLINE Floats load(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, kF32, to); }
HWY_INLINE Floats splat(float value) { return hn::Set(kF32, value); }

/// `= {}` will not do: on Arm, Highway's vectors have a constructor that leaves them as they are.
template <std::size_t Count>
HWY_INLINE void set_to_zero(Floats (&vectors)[Count]) {
  for (Floats& each : vectors) each = hn::Zero(kF32);
}

HWY_INLINE Floats load(const hwy::float16_t* from) {
  return hn::PromoteTo(kF32, hn::LoadU(hn::Rebind<hwy::float16_t, FloatTag>(), from));
}

HWY_INLINE void store(Floats values, hwy::float16_t* to) {
  const hn::Rebind<hwy::float16_t, FloatTag> halves;
  hn::StoreU(hn::DemoteTo(halves, values), halves, to);
}

/// `x` times each coefficient in turn, highest power first.
template <typename... Lower>
HWY_INLINE Floats polynomial(Floats x, float highest, Lower... lower) {
  Floats sum = splat(highest);
  ((sum = hn::MulAdd(sum, x, splat(lower))), ...);
  return sum;
}

/// Powers of 2 stop here, so that later products meet no slow denormals.
constexpr float kLowestExponent = -40;

/// 2^x for x <= 0, within 2e-7.
HWY_INLINE Floats exp2(Floats x) {
  x = hn::Max(x, splat(kLowestExponent));
  const Floats biased = x + splat(kRoundingBias);
  const Floats rest = x - (biased - splat(kRoundingBias));
  const Floats power =
      polynomial(rest, 1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.F);
  return hn::BitCast(kF32, hn::BitCast(kI32, power) + hn::ShiftLeft<23>(hn::BitCast(kI32, biased)));
}

/// 2^(x - peak) for x <= peak, within 0.4%. A float's bits, read as an integer, are nearly its logarithm.
HWY_INLINE Floats rough_exp2(Floats x, Floats peak) {
  constexpr float kUnit = 1 << 23;
  const Floats logarithm = hn::MulAdd(x, splat(kUnit), (splat(127) - peak) * splat(kUnit));
  // A logarithm that is too low for an integer becomes the lowest one, on x86 and on Arm.
  const Ints bits =
      hn::Max(hn::ConvertInRangeTo(kI32, logarithm), hn::Set(kI32, (127 + static_cast<int>(kLowestExponent)) << 23));
  const Floats mantissa = hn::BitCast(kF32, bits & hn::Set(kI32, 0x7FFFFF)) | splat(1);
  return hn::BitCast(kF32, bits) * polynomial(mantissa, 0.23371524F, -0.69426509F, 1.45711214F);
}

/// max(x, 0) - |x| tail(|x|), where tail() is the normal distribution's. Within 2e-6 if Exact, and else 2e-4.
template <bool Exact>
HWY_INLINE Floats gelu(Floats x) {
  const Floats size = hn::Min(hn::Abs(x), splat(6));
  const Floats positive = hn::Max(x, hn::Zero(kF32));
  if constexpr (Exact) {
    // Abramowitz and Stegun 7.1.28.
    Floats power =
        polynomial(size, 5.3829750e-6F, 4.8890636e-5F, 3.8003575e-5F, 3.2776263e-3F, 2.1141006e-2F, 4.9867347e-2F, 1.F);
    for (int squaring = 0; squaring < 4; ++squaring) power *= power;
    return hn::NegMulAdd(splat(0.5F), size / power, positive);
  } else {
    Floats tail = polynomial(size, 5.3496557e-3F, -4.0563378e-2F, -8.6650209e-2F, 0.91621174F);
    for (int squaring = 0; squaring < 3; ++squaring) tail *= tail;
    return hn::NegMulAdd(size, tail, positive);
  }
}

/// x * sigmoid(y).
HWY_INLINE Floats times_sigmoid(Floats x, Floats y) {
  const Floats tail = exp2(hn::Abs(y) * splat(-std::numbers::log2e_v<float>));
  return x * hn::IfNegativeThenElse(y, tail, splat(1)) / (splat(1) + tail);
}

HWY_INLINE Floats gelu_tanh(Floats x) {
  constexpr float kSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return times_sigmoid(x, x * polynomial(x * x, 0.044715F * kSlope, kSlope));
}

/// See Kernels::hadamard.
HWY_INLINE void hadamard(Floats (&values)[kTileVectors]) {
  for (Floats& each : values) each *= splat(kHadamardScale);
  HWY_UNROLL(6)
  for (int distance = 1; distance < kTile; distance *= 2) {
    if (distance < kLanes) {
      const Ints partners = hn::Iota(kI32, 0) ^ hn::Set(kI32, distance);
      const Floats signs = hn::IfThenElse(hn::RebindMask(kF32, partners < hn::Iota(kI32, 0)), splat(-1), splat(1));
      for (Floats& each : values)
        each = hn::MulAdd(each, signs, hn::TableLookupLanes(each, hn::IndicesFromVec(kF32, partners)));
    }
    for (int v = 0; v < kTileVectors; ++v) {
      if ((v * kLanes & distance) == 0) continue;
      Floats& partner = values[v - distance / kLanes];
      values[v] = std::exchange(partner, partner + values[v]) - values[v];
    }
  }
}

/// `to` may be `from`.
HWY_NOINLINE inline void hadamard_span(const float* from, float* to) {
  Floats values[kTileVectors];
  for (int v = 0; v < kTileVectors; ++v) values[v] = load(from + v * kLanes);
  hadamard(values);
  for (int v = 0; v < kTileVectors; ++v) store(values[v], to + v * kLanes);
}

/// Combines a vector's 128-bit parts lane by lane.
template <typename Tag, typename Combine>
HWY_INLINE auto fold_to_quad(Tag, hn::Vec<Tag> values, Combine combine) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return values;
  } else {
    const hn::Half<Tag> half;
    return fold_to_quad(half, combine(hn::LowerHalf(half, values), hn::UpperHalf(half, values)), combine);
  }
}

struct Sum {
  template <typename Vector>
  HWY_INLINE Vector operator()(Vector a, Vector b) const {
    return a + b;
  }
};

struct Largest {
  template <typename Vector>
  HWY_INLINE Vector operator()(Vector a, Vector b) const {
    return hn::Max(a, b);
  }
};

inline void transpose_tile(ConstRows from, TileRow* to) {
  const hn::FixedTag<float, 4> quad;
  for (int row = 0; row < kTile; row += 4) {
    for (int column = 0; column < kTile; column += 4) {
      const auto a = hn::LoadU(quad, from[row] + column);
      const auto b = hn::LoadU(quad, from[row + 1] + column);
      const auto c = hn::LoadU(quad, from[row + 2] + column);
      const auto d = hn::LoadU(quad, from[row + 3] + column);
      const auto ac_low = hn::InterleaveLower(quad, a, c);
      const auto ac_high = hn::InterleaveUpper(quad, a, c);
      const auto bd_low = hn::InterleaveLower(quad, b, d);
      const auto bd_high = hn::InterleaveUpper(quad, b, d);
      hn::StoreU(hn::InterleaveLower(quad, ac_low, bd_low), quad, to[column] + row);
      hn::StoreU(hn::InterleaveUpper(quad, ac_low, bd_low), quad, to[column + 1] + row);
      hn::StoreU(hn::InterleaveLower(quad, ac_high, bd_high), quad, to[column + 2] + row);
      hn::StoreU(hn::InterleaveUpper(quad, ac_high, bd_high), quad, to[column + 3] + row);
    }
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
