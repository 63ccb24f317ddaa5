#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/tensor.h"
#include "kernels/kernels.h"

// ggml's quantised weights, with every code and scale as it is stored, in the order that the kernels read them.
//
// A strip holds 64 outputs. Each 64 inputs are a tile, and each four tiles a superblock:
//
//   superblock: [f16 factor][output]  [f16 factor of the minimums][output]  tile  tile  tile  tile
//   tile:       [pair of steps][output][4] low nibbles   [plane][output][4] high bits
//               [group][output] scales   [group][output] minimums
//
// A weight is scale * (level - offset) + minimum. With factors, scales and minimums are signed bytes that the factors
// multiply. Without, they are f16, and a superblock is only its tiles.

namespace hearth::kernels {

constexpr int kSuperblock = 4 * kTile;

/// What IQ4's codes stand for, each plus 128.
alignas(16) constexpr std::array<std::uint8_t, 16> kNonlinearLevels = {1,   24,  45,  63,  79,  93,  106, 118,
                                                                       129, 141, 153, 166, 181, 197, 217, 241};

struct StripLayout {
  int bits = 4;
  /// Inputs that share a scale.
  int group = 32;
  bool has_factors = false;
  bool has_minimums = false;
  int offset = 0;
  /// A level is kNonlinearLevels[code], and not the code itself.
  bool is_nonlinear = false;

  constexpr int groups() const { return kTile / group; }
  constexpr int code_bytes() const { return kTile * kTile / 8 * bits; }
  /// Of a tile's scales, and of its minimums if it has any.
  constexpr int scale_bytes() const { return groups() * kTile * (has_factors ? 1 : 2); }
  constexpr int tile_bytes() const { return code_bytes() + scale_bytes() * (has_minimums ? 2 : 1); }
  constexpr int factor_bytes() const { return has_factors ? 2 * kTile * (has_minimums ? 2 : 1) : 0; }
  constexpr std::size_t superblock_offset(std::size_t tile) const {
    return tile / 4 * (factor_bytes() + 4 * tile_bytes());
  }
  constexpr std::size_t tile_offset(std::size_t tile) const {
    return superblock_offset(tile) + factor_bytes() + tile % 4 * tile_bytes();
  }
  constexpr std::size_t strip_bytes(int tiles) const { return tile_offset(tiles - 1) + tile_bytes(); }
};

/// Nothing for a type that the kernels cannot use as it is.
constexpr std::optional<StripLayout> strip_layout(ElementType type) {
  switch (type) {
    case ElementType::q4_0:
      return StripLayout{.offset = 8};
    case ElementType::q4_1:
      return StripLayout{.has_minimums = true};
    case ElementType::q5_0:
      return StripLayout{.bits = 5, .offset = 16};
    case ElementType::q5_1:
      return StripLayout{.bits = 5, .has_minimums = true};
    case ElementType::q4_k:
      return StripLayout{.has_factors = true, .has_minimums = true};
    case ElementType::q5_k:
      return StripLayout{.bits = 5, .has_factors = true, .has_minimums = true};
    case ElementType::q6_k:
      return StripLayout{.bits = 6, .group = 16, .has_factors = true, .offset = 32};
    case ElementType::iq4_nl:
      return StripLayout{.offset = 128, .is_nonlinear = true};
    case ElementType::iq4_xs:
      return StripLayout{.has_factors = true, .offset = 128, .is_nonlinear = true};
    default:
      return std::nullopt;
  }
}

/// One output's part of a superblock. Halves are given as their bits.
struct SuperblockRow {
  std::array<std::uint8_t, kSuperblock> codes{};
  /// For each group: a signed byte in the low bits, or an f16.
  std::array<std::uint16_t, kSuperblock / 16> scales{};
  std::array<std::uint16_t, kSuperblock / 16> minimums{};
  std::uint16_t factor = 0;
  std::uint16_t minimum_factor = 0;
};

/// Writes `tiles` tiles of one output, into a strip that starts as zeros. `first_tile` opens a superblock.
void write_superblock_row(const StripLayout& layout, const SuperblockRow& row, int output, int first_tile, int tiles,
                          std::byte* strip);

/// Moves a row of ggml's blocks into a strip that starts as zeros. False if one of its scales is not a finite number.
bool pack_stored_row(ElementType type, std::span<const std::byte> blocks, int output, int tiles, std::byte* strip);

/// The values of one output, so that an embedding table can be the output layer too.
void unpack_stored_row(const WeightStrip& strip, int output, int tiles, float* values);

}  // namespace hearth::kernels
