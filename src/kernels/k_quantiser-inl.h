// Rounds floats to the form of Q4_K or Q5_K: each 32 weights get the scale and the minimum that fit them best. A lane
// is an output.

#pragma once

#include "kernels/stored_strip.h"
#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

constexpr int kQuantisedGroup = 32;

/// A weight is scale * code + minimum.
struct Grid {
  HWY_INLINE Floats factor() const { return hn::IfThenZeroElse(scale == hn::Zero(kF32), splat(1) / scale); }
  HWY_INLINE Floats code_of(Floats value, Floats inverse_scale, float top) const {
    const Floats code = hn::Clamp((value - minimum) * inverse_scale, hn::Zero(kF32), splat(top));
    return code + splat(kRoundingBias) - splat(kRoundingBias);
  }

  Floats scale;
  Floats minimum;
};

/// `values` is [input][output]. From each of a few first grids it rounds, fits a grid to the codes by least squares,
/// and does both again.
inline Grid best_grid(const TileRow* values, int column, float top) {
  Floats low = load(values[0] + column);
  Floats high = low;
  Floats mean = hn::Zero(kF32);
  for (int input = 0; input < kQuantisedGroup; ++input) {
    const Floats value = load(values[input] + column);
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    mean = hn::MulAdd(value, splat(1.F / kQuantisedGroup), mean);
  }
  Grid best{(high - low) / splat(top), low};
  Floats best_fit = hn::Zero(kF32);
  // How many steps each extreme value lies beyond its end of the grid.
  constexpr std::array kOverhangs = {-0.25F, 0.1F, 0.45F, 0.8F};
  for (std::size_t start = 0; start < kOverhangs.size() * kOverhangs.size(); ++start) {
    const float below = kOverhangs[start / kOverhangs.size()];
    const Floats step = (high - low) / splat(top + below + kOverhangs[start % kOverhangs.size()]);
    Grid grid{step, hn::MulAdd(step, splat(below), low)};
    Floats fit = hn::Zero(kF32);
    for (int round = 0; round < 2; ++round) {
      const Floats factor = grid.factor();
      Floats codes = hn::Zero(kF32);
      Floats squares = hn::Zero(kF32);
      Floats products = hn::Zero(kF32);
      for (int input = 0; input < kQuantisedGroup; ++input) {
        const Floats value = load(values[input] + column);
        const Floats code = grid.code_of(value, factor, top);
        codes += code;
        squares = hn::MulAdd(code, code, squares);
        products = hn::MulAdd(code, value - mean, products);
      }
      const Floats mean_code = codes * splat(1.F / kQuantisedGroup);
      grid.scale = products / hn::Max(hn::NegMulAdd(codes, mean_code, squares), splat(0.5F));
      grid.minimum = hn::NegMulAdd(grid.scale, mean_code, mean);
      // The squared error is the values' own spread, less this.
      fit = grid.scale * products;
    }
    const auto is_better = fit > best_fit;
    best = {hn::IfThenElse(is_better, grid.scale, best.scale), hn::IfThenElse(is_better, grid.minimum, best.minimum)};
    best_fit = hn::Max(fit, best_fit);
  }
  return best;
}

/// Rounds one member of each grid to a signed byte times a common f16 factor, and writes both for each lane's row.
inline void round_to_bytes(std::span<Grid> grids, bool minimums, SuperblockRow* rows) {
  Floats Grid::* const member = minimums ? &Grid::minimum : &Grid::scale;
  Floats peak = hn::Zero(kF32);
  for (const Grid& grid : grids) peak = hn::Max(peak, hn::Abs(grid.*member));
  // Adding the smallest f16 makes up for rounding, which could else push a byte past 127.
  hwy::float16_t halves[kLanes];
  store(hn::Min(hn::MulAdd(peak, splat(1.F / 127), splat(0x1p-24F)), splat(65504)), halves);
  const Floats factor = load(halves);
  for (int lane = 0; lane < kLanes; ++lane)
    (minimums ? rows[lane].minimum_factor : rows[lane].factor) = hwy::BitCastScalar<std::uint16_t>(halves[lane]);
  for (std::size_t group = 0; group < grids.size(); ++group) {
    const Ints bytes = hn::NearestInt(hn::Clamp(grids[group].*member / factor, splat(-127), splat(127)));
    grids[group].*member = hn::ConvertTo(kF32, bytes) * factor;
    std::int32_t lanes[kLanes];
    hn::StoreU(bytes, kI32, lanes);
    for (int lane = 0; lane < kLanes; ++lane)
      (minimums ? rows[lane].minimums : rows[lane].scales)[group] = lanes[lane] & 0xFF;
  }
}

inline void quantise_strip(ConstRows weights, int input_tiles, ElementType type, std::byte* strip) {
  const StripLayout layout = *strip_layout(type);
  const auto top = static_cast<float>((1 << layout.bits) - 1);
  HWY_ALIGN TileRow values[kSuperblock];
  for (int first = 0; first < input_tiles; first += 4) {
    const int tiles = std::min(4, input_tiles - first);
    for (int tile = 0; tile < tiles; ++tile)
      transpose_tile(weights.from(0, (first + tile) * kTile), values + tile * kTile);
    for (int column = 0; column < kTile; column += kLanes) {
      Grid all[kSuperblock / kQuantisedGroup];
      const std::span<Grid> grids(all, tiles * kTile / kQuantisedGroup);
      for (std::size_t group = 0; group < grids.size(); ++group)
        grids[group] = best_grid(values + group * kQuantisedGroup, column, top);
      SuperblockRow rows[kLanes];
      for (const bool minimums : {false, true}) round_to_bytes(grids, minimums, rows);
      for (int input = 0; input < tiles * kTile; ++input) {
        const Grid& grid = grids[input / kQuantisedGroup];
        std::int32_t codes[kLanes];
        hn::StoreU(hn::NearestInt(grid.code_of(load(values[input] + column), grid.factor(), top)), kI32, codes);
        for (int lane = 0; lane < kLanes; ++lane) rows[lane].codes[input] = codes[lane];
      }
      for (int lane = 0; lane < kLanes; ++lane)
        write_superblock_row(layout, rows[lane], column + lane, first, tiles, strip);
    }
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
