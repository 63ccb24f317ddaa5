// Sums of products of bytes: the one step in which the instruction sets differ.
//
// Each 32-bit lane multiplies four "left" bytes by four signed ones. On x86 the left bytes are unsigned. On Arm they
// are signed, since a Raspberry Pi has no instruction that mixes the two.

#pragma once

#include <cstdint>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

constexpr hn::Repartition<std::int16_t, FloatTag> kI16;
constexpr hn::Repartition<std::int8_t, FloatTag> kI8;
constexpr hn::Repartition<std::uint8_t, FloatTag> kU8;
using Bytes = hn::Vec<decltype(kU8)>;

constexpr bool kLeftIsSigned = HWY_ARCH_ARM;

/// Stops the compiler from regrouping additions, which makes it spill.
template <typename Vector>
HWY_INLINE void keep_in_register(Vector& vector) {
#if HWY_ARCH_X86
  asm volatile("" : "+v"(vector.raw));
#else
  asm volatile("" : "+w"(vector.raw));
#endif
}

#if defined(HEARTH_HAS_VEX_VNNI) || defined(HEARTH_HAS_EVEX_VNNI) || defined(HEARTH_HAS_SDOT) || \
    defined(HEARTH_HAS_I8MM)
#define HEARTH_HAS_DOT_PRODUCT
#endif

/// Takes any bytes, but that on x86 without VNNI a pair of products must fit in 16 bits.
class WideSum {
 public:
  HWY_INLINE WideSum() : sum_(hn::Zero(kI32)) {}
  explicit HWY_INLINE WideSum(Ints start) : sum_(start) {}

  HWY_INLINE void add(Bytes left, Bytes right) {
#if defined(HEARTH_HAS_VEX_VNNI)
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum_.raw) : "x"(left.raw), "x"(right.raw));
#elif defined(HEARTH_HAS_EVEX_VNNI) && HWY_TARGET == HWY_AVX2
    asm("%{evex%} vpdpbusd %2, %1, %0" : "+x"(sum_.raw) : "x"(left.raw), "x"(right.raw));
#elif defined(HEARTH_HAS_EVEX_VNNI)
    sum_ = hn::SumOfMulQuadAccumulate(kI32, left, hn::BitCast(kI8, right), sum_);
#elif defined(HEARTH_HAS_DOT_PRODUCT)
    sum_.raw = vdotq_s32(sum_.raw, hn::BitCast(kI8, left).raw, hn::BitCast(kI8, right).raw);
#elif HWY_ARCH_ARM
    const int8x16_t a = hn::BitCast(kI8, left).raw;
    const int8x16_t b = hn::BitCast(kI8, right).raw;
    sum_.raw = vpadalq_s16(sum_.raw, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
#else
    sum_ += hn::WidenMulPairwiseAdd(kI32, hn::SatWidenMulPairwiseAdd(kI16, left, hn::BitCast(kI8, right)),
                                    hn::Set(kI16, 1));
#endif
    keep_in_register(sum_);
  }
  HWY_INLINE Ints total() const { return sum_; }

 private:
  Ints sum_;
};

// A BoundedSum takes bytes whose products add up to less than 2^15 in each half of a lane (see int8-inl.h). Without a
// dot product instruction it stays in 16 bits until the end, which doubles its speed.
#if defined(HEARTH_HAS_DOT_PRODUCT)

constexpr bool kSumsIn16Bits = false;
using BoundedSum = WideSum;

#elif HWY_ARCH_X86

constexpr bool kSumsIn16Bits = true;

class BoundedSum {
 public:
  BoundedSum() = default;
  /// Each half of a lane of `start` is the start of one of its two sums.
  explicit HWY_INLINE BoundedSum(Ints start) : sums_(hn::BitCast(kI16, start)) {}

  HWY_INLINE void add(Bytes left, Bytes right) {
    sums_ += hn::SatWidenMulPairwiseAdd(kI16, left, hn::BitCast(kI8, right));
    keep_in_register(sums_);
  }
  HWY_INLINE Ints total() const { return hn::WidenMulPairwiseAdd(kI32, sums_, hn::Set(kI16, 1)); }

 private:
  hn::Vec<decltype(kI16)> sums_;
};

#else

constexpr bool kSumsIn16Bits = true;

/// Has a 16-bit sum for each of a lane's four bytes.
class BoundedSum {
 public:
  BoundedSum() = default;
  /// Signed bytes have no offset to cancel, so the start is 0.
  explicit HWY_INLINE BoundedSum(Ints /*start*/) : low_(hn::Zero(kI16)), high_(hn::Zero(kI16)) {}

  HWY_INLINE void add(Bytes left, Bytes right) {
    const int8x16_t a = hn::BitCast(kI8, left).raw;
    const int8x16_t b = hn::BitCast(kI8, right).raw;
    low_.raw = vmlal_s8(low_.raw, vget_low_s8(a), vget_low_s8(b));
    high_.raw = vmlal_high_s8(high_.raw, a, b);
    keep_in_register(low_);
    keep_in_register(high_);
  }
  HWY_INLINE Ints total() const { return Ints(vpaddlq_s16(vpaddq_s16(low_.raw, high_.raw))); }

 private:
  hn::Vec<decltype(kI16)> low_;
  hn::Vec<decltype(kI16)> high_;
};

#endif

/// The four codes of one step, in every lane.
HWY_INLINE Bytes broadcast_step(const std::int8_t* codes, int step) {
#if HWY_ARCH_ARM && defined(HEARTH_HAS_DOT_PRODUCT)
  // sdot can take its right side from one lane of a register. Left to itself, the compiler would load a copy into every
  // lane instead, which takes an addition for the address, and a slot that an sdot could have had.
  Ints steps = hn::BitCast(kI32, hn::LoadU(kI8, codes + step / 4 * 16));
  keep_in_register(steps);
  const std::int32_t four = steps.raw[step % 4];
#else
  std::int32_t four = 0;
  hwy::CopyBytes<4>(codes + 4 * step, &four);
#endif
  return hn::BitCast(kU8, hn::Set(kI32, four));
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
