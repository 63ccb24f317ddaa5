#include "base/tensor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "hearth/error.h"

namespace hearth {
namespace {

using Bytes = std::vector<std::uint8_t>;

// Reads from an odd address, as ggml files demand.
std::vector<float> decode(ElementType type, Bytes bytes, std::size_t first, std::size_t count) {
  bytes.insert(bytes.begin(), 0);
  std::vector<float> values(count);
  Tensor{.type = type, .bytes = std::as_bytes(std::span(bytes)).subspan(1)}.read(first, values);
  return values;
}

Bytes every_16_bit_pattern() {
  Bytes bytes;
  for (int bits = 0; bits < 65536; ++bits) {
    bytes.push_back(bits & 255);
    bytes.push_back(bits >> 8);
  }
  return bytes;
}

TEST(Tensor, ReadsF32FromAnyIndex) {
  const Bytes bytes = {0, 0, 0x80, 0x3F, 0, 0, 0x20, 0xC0, 0, 0, 0, 0x3F};
  EXPECT_THAT(decode(ElementType::f32, bytes, 1, 2), ::testing::ElementsAre(-2.5F, 0.5F));
}

TEST(Tensor, ReadsEveryF16) {
  const std::vector<float> values = decode(ElementType::f16, every_16_bit_pattern(), 0, 65536);
  for (int bits = 0; bits < 65536; ++bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    ASSERT_EQ(std::signbit(values[bits]), bits >= 0x8000) << bits;
    if (exponent == 31) {
      ASSERT_EQ(std::fpclassify(values[bits]), fraction == 0 ? FP_INFINITE : FP_NAN) << bits;
    } else {
      const double expected = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
      ASSERT_EQ(std::abs(values[bits]), expected) << bits;
    }
  }
}

TEST(Tensor, ReadsEveryBf16) {
  const std::vector<float> values = decode(ElementType::bf16, every_16_bit_pattern(), 1, 65535);
  for (std::uint32_t bits = 1; bits < 65536; ++bits) {
    ASSERT_EQ(std::bit_cast<std::uint32_t>(values[bits - 1]), bits << 16);
  }
}

TEST(Tensor, ReadsQ8) {
  Bytes bytes(34 + 2 + 32);
  bytes[35] = 0x38;  // The second block's scale is 0.5.
  std::iota(bytes.begin() + 36, bytes.end(), 112);
  const std::vector<float> values = decode(ElementType::q8_0, bytes, 32, 32);
  for (int i = 0; i < 32; ++i) EXPECT_EQ(values[i], 0.5F * (i < 16 ? 112 + i : i - 144)) << i;
}

TEST(Tensor, ReadsNibbleBlocks) {
  // The scale is 0.5, a minimum is 3, and fifth bits are set for values 0 and 31.
  struct Case {
    ElementType type;
    Bytes head;
    float lowest;
    bool fifth_bits;
  };
  for (const Case& test :
       {Case{ElementType::q4_0, {0, 0x38}, -4, false}, Case{ElementType::q4_1, {0, 0x38, 0, 0x42}, 3, false},
        Case{ElementType::q5_0, {0, 0x38, 1, 0, 0, 0x80}, -8, true},
        Case{ElementType::q5_1, {0, 0x38, 0, 0x42, 1, 0, 0, 0x80}, 3, true}}) {
    Bytes bytes(storage_size(test.type, 32));
    bytes.insert(bytes.end(), test.head.begin(), test.head.end());
    for (int i = 0; i < 16; ++i) bytes.push_back(i | (15 - i) << 4);
    ASSERT_EQ(bytes.size(), storage_size(test.type, 64));

    const std::vector<float> values = decode(test.type, bytes, 0, 64);
    for (int i = 0; i < 32; ++i) {
      const int level = (i < 16 ? i : 31 - i) + (test.fifth_bits && i % 31 == 0 ? 16 : 0);
      EXPECT_EQ(values[i], 0);
      EXPECT_EQ(values[32 + i], 0.5F * level + test.lowest) << i;
    }
  }
}

TEST(Tensor, RefusesReadsPastTheEndOrWithinABlock) {
  EXPECT_THROW(decode(ElementType::f16, Bytes(8), 2, 3), Error);
  EXPECT_THROW(decode(ElementType::f16, Bytes(8), SIZE_MAX, 2), Error);
  EXPECT_THROW(decode(ElementType::q8_0, Bytes(68), 1, 32), Error);
  EXPECT_THROW(decode(ElementType::q8_0, Bytes(68), 0, 33), Error);
}

}  // namespace
}  // namespace hearth
