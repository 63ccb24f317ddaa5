#include "kernels/stored_strip.h"

#include <hwy/base.h>

#include <algorithm>
#include <cstring>

namespace hearth::kernels {
namespace {

using Byte = std::uint8_t;

/// The lowest bit of each of a step's four codes.
constexpr std::uint32_t kLowestBits = 0x01010101;
constexpr int kStepsInTile = kTile / 4;
constexpr int kNibbleBytes = kTile * kTile / 2;

template <typename Number>
Number read(const void* from, std::size_t index = 0) {
  Number number;
  std::memcpy(&number, static_cast<const std::byte*>(from) + index * sizeof number, sizeof number);
  return number;
}

template <typename Number>
void write(Number number, std::byte* to, std::size_t index) {
  std::memcpy(to + index * sizeof number, &number, sizeof number);
}

float read_half(const void* from, std::size_t index) { return hwy::F32FromF16(read<hwy::float16_t>(from, index)); }

/// Low nibbles belong to the first `count` codes, and high ones to the next.
void split_nibbles(const Byte* bytes, int count, Byte* codes) {
  for (int at = 0; at < count; ++at) {
    codes[at] = bytes[at] & 15;
    codes[count + at] = bytes[at] >> 4;
  }
}

// base/tensor.cc describes ggml's blocks, and has the plain decoders that these are tested against.

void read_short_blocks(const StripLayout& layout, const Byte* bytes, int groups, SuperblockRow& row) {
  for (int group = 0; group < groups; ++group) {
    row.scales[group] = read<std::uint16_t>(bytes);
    row.minimums[group] = layout.has_minimums ? read<std::uint16_t>(bytes, 1) : 0;
    bytes += layout.has_minimums ? 4 : 2;
    const std::uint32_t fifth_bits = layout.bits == 5 ? read<std::uint32_t>(std::exchange(bytes, bytes + 4)) : 0;
    Byte* codes = &row.codes[32 * group];
    split_nibbles(std::exchange(bytes, bytes + 16), 16, codes);
    for (int at = 0; layout.bits == 5 && at < 32; ++at) codes[at] |= (fifth_bits >> at & 1) << 4;
  }
}

void read_k_block(int bits, const Byte* bytes, SuperblockRow& row) {
  constexpr std::uint16_t kSign = 0x8000;
  row.factor = read<std::uint16_t>(bytes);
  // ggml subtracts its minimums.
  row.minimum_factor = read<std::uint16_t>(bytes, 1) ^ kSign;
  const Byte* packed = bytes + 4;
  for (int group = 0; group < 8; ++group) {
    row.scales[group] = group < 4 ? packed[group] & 63 : (packed[group + 4] & 15) | packed[group - 4] >> 6 << 4;
    row.minimums[group] = group < 4 ? packed[group + 4] & 63 : packed[group + 4] >> 4 | packed[group] >> 6 << 4;
  }
  for (int tile = 0; tile < 4; ++tile)
    split_nibbles(bytes + (bits == 5 ? 48 : 16) + 32 * tile, 32, &row.codes[kTile * tile]);
  for (int group = 0; bits == 5 && group < 8; ++group) {
    for (int at = 0; at < 32; ++at) row.codes[32 * group + at] |= (bytes[16 + at] >> group & 1) << 4;
  }
}

void read_q6_k_block(const Byte* bytes, SuperblockRow& row) {
  for (int half = 0; half < 2; ++half) split_nibbles(bytes + 64 * half, 64, &row.codes[128 * half]);
  for (int run = 0; run < 8; ++run) {
    for (int at = 0; at < 32; ++at)
      row.codes[32 * run + at] |= (bytes[128 + run / 4 * 32 + at] >> (run % 4 * 2) & 3) << 4;
  }
  std::copy_n(bytes + 192, 16, row.scales.begin());
  row.factor = read<std::uint16_t>(bytes + 208);
}

// A block is an f16 factor, the two high bits and then the four low bits of each of eight scales, and the codes.
void read_iq4_xs_block(const Byte* bytes, SuperblockRow& row) {
  row.factor = read<std::uint16_t>(bytes);
  const auto high = read<std::uint16_t>(bytes, 1);
  const auto low = read<std::uint32_t>(bytes, 1);
  for (int group = 0; group < 8; ++group) {
    row.scales[group] = static_cast<Byte>(((low >> 4 * group & 15) | (high >> 2 * group & 3) << 4) - 32);
    split_nibbles(bytes + 8 + 16 * group, 16, &row.codes[32 * group]);
  }
}

bool has_finite_scales(const StripLayout& layout, const SuperblockRow& row) {
  const auto is_finite = [](std::uint16_t half) { return (half & 0x7C00) != 0x7C00; };
  return layout.has_factors
             ? is_finite(row.factor) && is_finite(row.minimum_factor)
             : std::ranges::all_of(row.scales, is_finite) && std::ranges::all_of(row.minimums, is_finite);
}

void write_codes(const StripLayout& layout, const Byte* codes, int output, std::byte* tile) {
  const int high_bits = layout.bits - 4;
  std::array<std::uint32_t, 4> planes{};
  for (int step = 0; step < kStepsInTile; step += 2) {
    const std::array words = {read<std::uint32_t>(codes, step), read<std::uint32_t>(codes, step + 1)};
    write((words[0] & 15 * kLowestBits) | (words[1] & 15 * kLowestBits) << 4, tile, step / 2 * kTile + output);
    for (const int odd : {0, 1}) {
      const int bit = (step + odd) * high_bits;
      planes[bit / 8] |= (words[odd] >> 4 & 3 * kLowestBits) << bit % 8;
    }
  }
  for (int plane = 0; plane < 2 * high_bits; ++plane) write(planes[plane], tile + kNibbleBytes, plane * kTile + output);
}

int read_level(const StripLayout& layout, const std::byte* tile, int output, int input) {
  const auto [step, place] = std::div(input, 4);
  const auto byte_in = [&](int line) { return read<Byte>(tile, (line * kTile + output) * 4 + place); };
  const int high_bits = layout.bits - 4;
  int code = byte_in(step / 2) >> step % 2 * 4 & 15;
  if (high_bits > 0)
    code |= (byte_in(kStepsInTile / 2 + step * high_bits / 8) >> step * high_bits % 8 & ((1 << high_bits) - 1)) << 4;
  return layout.is_nonlinear ? kNonlinearLevels[code] : code;
}

}  // namespace

void write_superblock_row(const StripLayout& layout, const SuperblockRow& row, int output, int first_tile, int tiles,
                          std::byte* strip) {
  std::byte* factors = strip + layout.superblock_offset(first_tile);
  if (layout.has_factors) write(row.factor, factors, output);
  if (layout.has_factors && layout.has_minimums) write(row.minimum_factor, factors, kTile + output);
  for (int index = 0; index < tiles; ++index) {
    std::byte* tile = strip + layout.tile_offset(first_tile + index);
    write_codes(layout, &row.codes[index * kTile], output, tile);
    const auto write_scale = [&](std::uint16_t value, int line) {
      std::byte* scales = tile + layout.code_bytes();
      layout.has_factors ? write(static_cast<Byte>(value), scales, line * kTile + output)
                         : write(value, scales, line * kTile + output);
    };
    for (int group = 0; group < layout.groups(); ++group) {
      write_scale(row.scales[index * layout.groups() + group], group);
      if (layout.has_minimums) write_scale(row.minimums[index * layout.groups() + group], layout.groups() + group);
    }
  }
}

bool pack_stored_row(ElementType type, std::span<const std::byte> blocks, int output, int tiles, std::byte* strip) {
  const StripLayout layout = *strip_layout(type);
  for (int first = 0; first < tiles; first += 4) {
    const int count = std::min(4, tiles - first);
    const auto* bytes = reinterpret_cast<const Byte*>(blocks.data() + storage_size(type, first * kTile));
    SuperblockRow row;
    if (!layout.has_factors) {
      read_short_blocks(layout, bytes, 2 * count, row);
    } else if (layout.has_minimums) {
      read_k_block(layout.bits, bytes, row);
    } else {
      layout.is_nonlinear ? read_iq4_xs_block(bytes, row) : read_q6_k_block(bytes, row);
    }
    if (!has_finite_scales(layout, row)) return false;
    write_superblock_row(layout, row, output, first, count, strip);
  }
  return true;
}

void unpack_stored_row(const WeightStrip& strip, int output, int tiles, float* values) {
  const StripLayout layout = *strip_layout(strip.type);
  for (int index = 0; index < tiles; ++index) {
    const std::byte* tile = strip.data + layout.tile_offset(index);
    // `kind` is 0 for a scale, and 1 for a minimum.
    const auto read_scale = [&](int group, int kind) {
      const int at = (kind * layout.groups() + group) * kTile + output;
      if (!layout.has_factors) return read_half(tile + layout.code_bytes(), at);
      const float factor = read_half(strip.data + layout.superblock_offset(index), kind * kTile + output);
      return factor * static_cast<float>(read<std::int8_t>(tile + layout.code_bytes(), at));
    };
    for (int group = 0; group < layout.groups(); ++group) {
      const float scale = read_scale(group, 0);
      const float minimum = layout.has_minimums ? read_scale(group, 1) : 0;
      for (int input = group * layout.group; input < (group + 1) * layout.group; ++input)
        *values++ = scale * static_cast<float>(read_level(layout, tile, output, input) - layout.offset) + minimum;
    }
  }
}

}  // namespace hearth::kernels
