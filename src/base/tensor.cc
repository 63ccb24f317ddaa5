#include "base/tensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/fail.h"
#include "base/ggml_blocks.h"

namespace hearth {
namespace {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

template <typename Number>
Number load(const std::byte* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

// Integer steps and selects vectorise on any CPU. No subnormal float is formed, as arithmetic on those is slow.
float load_f16(const std::byte* bytes) {
  constexpr std::uint32_t kExponentMask = 0x1FU << 23;
  constexpr std::uint32_t kBiasChange = (127U - 15U) << 23;
  const std::uint32_t half = load<std::uint16_t>(bytes);
  const std::uint32_t magnitude = (half & 0x7FFFU) << 13;
  const std::uint32_t exponent = magnitude & kExponentMask;
  const std::uint32_t normal = magnitude + (exponent == kExponentMask ? 2 * kBiasChange : kBiasChange);
  const float subnormal = std::bit_cast<float>(magnitude + kBiasChange + (1U << 23)) - 0x1p-14F;
  const std::uint32_t bits = exponent == 0 ? std::bit_cast<std::uint32_t>(subnormal) : normal;
  return std::bit_cast<float>(bits | (half & 0x8000U) << 16);
}

void decode_f32(const std::byte* bytes, std::span<float> values) {
  std::memcpy(values.data(), bytes, values.size_bytes());
}

void decode_f16(const std::byte* bytes, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = load_f16(bytes + 2 * i);
}

void decode_bf16(const std::byte* bytes, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(bytes + 2 * i)} << 16);
  }
}

template <typename Integer>
void decode_integers(const std::byte* bytes, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = load<Integer>(bytes + sizeof(Integer) * i);
}

constexpr std::size_t kBlock = 32;

// A block is an f16 scale and 32 signed bytes.
void decode_q8(const std::byte* bytes, std::span<float> values) {
  for (std::size_t first = 0; first < values.size(); first += kBlock, bytes += 2 + kBlock) {
    const float scale = load_f16(bytes);
    const auto levels = load<std::array<std::int8_t, kBlock>>(bytes + 2);
    for (std::size_t i = 0; i < kBlock; ++i) values[first + i] = scale * levels[i];
  }
}

// A block is an f16 scale, an f16 minimum if the type has one, 32 fifth bits if it has those, and 16 bytes whose low
// nibbles belong to the first 16 values and whose high nibbles to the rest. With no minimum, levels centre on zero.
template <int kBits, bool kHasMinimum>
void decode_nibbles(const std::byte* bytes, std::span<float> values) {
  constexpr std::size_t kHalf = kBlock / 2;
  constexpr std::size_t kFifthBitsAt = kHasMinimum ? 4 : 2;
  constexpr std::size_t kNibblesAt = kFifthBitsAt + (kBits == 5 ? 4 : 0);
  for (std::size_t first = 0; first < values.size(); first += kBlock, bytes += kNibblesAt + kHalf) {
    const float scale = load_f16(bytes);
    const float minimum = kHasMinimum ? load_f16(bytes + 2) : -scale * (1 << (kBits - 1));
    const std::uint32_t fifth_bits = kBits == 5 ? load<std::uint32_t>(bytes + kFifthBitsAt) : 0;
    const auto nibbles = load<std::array<std::uint8_t, kHalf>>(bytes + kNibblesAt);
    const auto store = [&](std::size_t i, int nibble) {
      values[first + i] = scale * (nibble + ((fifth_bits & 1U << i) != 0 ? 16 : 0)) + minimum;
    };
    for (std::size_t i = 0; i < kHalf; ++i) store(i, nibbles[i] & 15);
    for (std::size_t i = 0; i < kHalf; ++i) store(kHalf + i, nibbles[i] >> 4);
  }
}

constexpr std::size_t kLongBlock = 256;

// A block is two f16 factors, 12 bytes with a 6-bit scale and minimum for each run of 32, 32 bytes with a fifth bit for
// each run if the type has those, and 32 bytes of nibbles for each two runs.
template <int kBits>
void decode_k_nibbles(const std::byte* bytes, std::span<float> values) {
  constexpr std::size_t kNibblesAt = kBits == 5 ? 48 : 16;
  for (std::size_t first = 0; first < values.size(); first += kLongBlock, bytes += kNibblesAt + 128) {
    const auto packed = load<std::array<std::uint8_t, 12>>(bytes + 4);
    const auto fifth_bits = load<std::array<std::uint8_t, kBlock>>(bytes + 16);
    for (std::size_t run = 0; run < 8; ++run) {
      const int scale = run < 4 ? packed[run] & 63 : (packed[run + 4] & 15) | packed[run - 4] >> 6 << 4;
      const int minimum = run < 4 ? packed[run + 4] & 63 : packed[run + 4] >> 4 | packed[run] >> 6 << 4;
      const float step = load_f16(bytes) * scale;
      const float offset = load_f16(bytes + 2) * minimum;
      const auto nibbles = load<std::array<std::uint8_t, kBlock>>(bytes + kNibblesAt + run / 2 * kBlock);
      for (std::size_t i = 0; i < kBlock; ++i) {
        const int level = (nibbles[i] >> (run % 2 * 4) & 15) | (kBits == 5 ? (fifth_bits[i] >> run & 1) << 4 : 0);
        values[first + run * kBlock + i] = step * level - offset;
      }
    }
  }
}

// A block is 128 bytes of low nibbles, 64 of high bit pairs, a signed scale for each 16 values and an f16 factor.
void decode_q6_k(const std::byte* bytes, std::span<float> values) {
  for (std::size_t first = 0; first < values.size(); first += kLongBlock, bytes += 210) {
    const auto scales = load<std::array<std::int8_t, 16>>(bytes + 192);
    const float factor = load_f16(bytes + 208);
    for (std::size_t run = 0; run < 8; ++run) {
      const auto low = load<std::array<std::uint8_t, kBlock>>(bytes + run / 4 * 64 + run % 2 * kBlock);
      const auto high = load<std::array<std::uint8_t, kBlock>>(bytes + 128 + run / 4 * kBlock);
      for (std::size_t i = 0; i < kBlock; ++i) {
        const int level = (low[i] >> (run % 4 / 2 * 4) & 15) | (high[i] >> (run % 4 * 2) & 3) << 4;
        values[first + run * kBlock + i] = factor * scales[2 * run + i / 16] * (level - 32);
      }
    }
  }
}

/// A string literal as a template argument.
template <std::size_t kSize>
struct GgmlName {
  constexpr GgmlName(const char (&given)[kSize]) { std::ranges::copy(given, text.begin()); }  // NOLINT
  std::array<char, kSize> text{};
};

template <GgmlName kType>
void decode_with_ggml(const std::byte* bytes, std::span<float> values) {
  static const GgmlDecoder decode = ggml_decoder(kType.text.data());
  decode(bytes, values.data(), std::ssize(values));
}

struct Encoding {
  std::size_t block_values;
  std::size_t block_bytes;
  void (*decode)(const std::byte*, std::span<float>);
};

const Encoding& encoding_of(ElementType type) {
  static constexpr std::array<Encoding, 32> kInOrderOfElementType = {{
      {1, 4, decode_f32},
      {1, 2, decode_f16},
      {1, 2, decode_bf16},
      {kBlock, 34, decode_q8},
      {kBlock, 22, decode_nibbles<5, false>},
      {kBlock, 24, decode_nibbles<5, true>},
      {kBlock, 18, decode_nibbles<4, false>},
      {kBlock, 20, decode_nibbles<4, true>},
      {kLongBlock, 144, decode_k_nibbles<4>},
      {kLongBlock, 176, decode_k_nibbles<5>},
      {kLongBlock, 210, decode_q6_k},
      {128, 18, decode_with_ggml<"q1_0">},
      {kLongBlock, 84, decode_with_ggml<"q2_K">},
      {kLongBlock, 110, decode_with_ggml<"q3_K">},
      {kLongBlock, 50, decode_with_ggml<"iq1_s">},
      {kLongBlock, 56, decode_with_ggml<"iq1_m">},
      {kLongBlock, 66, decode_with_ggml<"iq2_xxs">},
      {kLongBlock, 74, decode_with_ggml<"iq2_xs">},
      {kLongBlock, 82, decode_with_ggml<"iq2_s">},
      {kLongBlock, 98, decode_with_ggml<"iq3_xxs">},
      {kLongBlock, 110, decode_with_ggml<"iq3_s">},
      {kBlock, 18, decode_with_ggml<"iq4_nl">},
      {kLongBlock, 136, decode_with_ggml<"iq4_xs">},
      {kLongBlock, 54, decode_with_ggml<"tq1_0">},
      {kLongBlock, 66, decode_with_ggml<"tq2_0">},
      {kBlock, 17, decode_with_ggml<"mxfp4">},
      {64, 36, decode_with_ggml<"nvfp4">},
      {1, 1, decode_integers<std::uint8_t>},
      {1, 1, decode_integers<std::int8_t>},
      {1, 2, decode_integers<std::int16_t>},
      {1, 4, decode_integers<std::int32_t>},
      {1, 8, decode_integers<std::int64_t>},
  }};
  return kInOrderOfElementType[static_cast<std::size_t>(type)];
}

}  // namespace

std::size_t block_values(ElementType type) { return encoding_of(type).block_values; }

std::size_t storage_size(ElementType type, std::size_t count) {
  const Encoding& encoding = encoding_of(type);
  return count / encoding.block_values * encoding.block_bytes;
}

void Tensor::read(std::size_t first, std::span<float> values) const {
  const Encoding& encoding = encoding_of(type);
  const std::size_t count = bytes.size() / encoding.block_bytes * encoding.block_values;
  if (first > count || values.size() > count - first || first % encoding.block_values != 0 ||
      values.size() % encoding.block_values != 0) {
    fail("cannot read {} values at {} from a tensor of {} in blocks of {}", values.size(), first, count,
         encoding.block_values);
  }
  if (!values.empty()) encoding.decode(bytes.data() + storage_size(type, first), values);
}

}  // namespace hearth
