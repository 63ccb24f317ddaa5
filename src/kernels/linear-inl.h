// Matmuls and the row operations around them, written once for any precision.

#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/arithmetic.h"
#include "kernels/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

constexpr int kMaxHeight = kRowsPerPass;

template <typename Format, int Height, bool Accumulate, bool Prefetch, typename Block>
HWY_NOINLINE void multiply_rows(const typename Format::Span* rows, const Block& block, TileRow* sums) {
  constexpr int kVectors = std::min(kTileVectors, Height == 1   ? 8
                                                  : Height == 2 ? 4
                                                                : Format::template kPassVectors<Block>);
  HWY_UNROLL(1)
  for (int column = 0; column < kTile; column += kVectors * kLanes) {
    Format::template multiply<Height, kVectors, Accumulate, Prefetch>(rows, block, column, sums);
  }
}

template <typename Format, bool Accumulate, bool Prefetch, int Height = kMaxHeight, typename Block>
HWY_INLINE void multiply_few_rows(const typename Format::Span* rows, int count, const Block& block, TileRow* sums) {
  if (count == Height) return multiply_rows<Format, Height, Accumulate, Prefetch>(rows, block, sums);
  if constexpr (Height > 1) multiply_few_rows<Format, Accumulate, Prefetch, Height - 1>(rows, count, block, sums);
}

/// The step that every product is built from. It also starts fetching a block that follows.
template <typename Format, bool Accumulate, typename Block>
void multiply_block(const typename Format::Span* rows, int count, const Block& block, TileRow* sums) {
  if (count <= kMaxHeight) return multiply_few_rows<Format, Accumulate, /*Prefetch=*/true>(rows, count, block, sums);
  // A command's 30 rows take about as long to multiply as their weights take to arrive. Each pass fetches its share, so
  // that the two overlap.
  constexpr int kLineBytes = 64;
  constexpr int kLines = sizeof(Block) / kLineBytes;
  const auto* ahead = reinterpret_cast<const std::byte*>(&block + kBlocksAhead);
  const int lines_per_pass = ceil_div(kLines, ceil_div(count, kMaxHeight));
  int height = (count - 1) % kMaxHeight + 1;
  for (int row = 0, line = 0; row < count; row += std::exchange(height, kMaxHeight)) {
    for (const int end = std::min(kLines, line + lines_per_pass); line < end; ++line)
      __builtin_prefetch(ahead + kLineBytes * line);
    multiply_few_rows<Format, Accumulate, /*Prefetch=*/false>(rows + row, height, block, sums + row);
  }
}

/// Sets each row to one tile of `values`, or to zeros if that is null.
HWY_INLINE void fill_rows(const float* values, int count, TileRow* rows) {
  for (int at = 0; at < kTile; at += kLanes) {
    const Floats vector = values != nullptr ? load(values + at) : hn::Zero(kF32);
    for (int row = 0; row < count; ++row) store(vector, rows[row] + at);
  }
}

/// The products of all rows with one output tile's blocks, plus the bias.
template <typename Format, typename Block>
HWY_INLINE void multiply_tile(const Linear& job, const Block* blocks, const float* bias, int column, TileRow* sums) {
  const Destination output = job.output.from(0, column);
  const int rows_per_tile = ceil_div(job.rows, job.input_tiles);
  HWY_ALIGN TileRow later_sums[kMaxLinearRows];
  for (int first = 0; first < job.input_tiles; first += kTilesPerGroup) {
    TileRow* group = first == 0 ? sums : later_sums;
    fill_rows(bias != nullptr && first == 0 ? bias + column : nullptr, job.rows, group);
    for (int tile = first; tile < std::min(first + kTilesPerGroup, job.input_tiles); ++tile) {
      prefetch_tile<Format>(output, tile * rows_per_tile, std::min(job.rows, (tile + 1) * rows_per_tile));
      const auto* rows = spans_of<Format>(job.input.from(0, tile * kTile));
      if constexpr (!std::is_same_v<Block, typename Format::Block>) {
        // Once, and not for each six rows.
        if (job.rows > 2 * kMaxHeight) {
          typename Format::Block expanded;
          Format::expand(blocks[tile], expanded);
          multiply_block<Format, true>(rows, job.rows, expanded, group);
          continue;
        }
      }
      multiply_block<Format, true>(rows, job.rows, blocks[tile], group);
    }
    for (int row = 0; first > 0 && row < job.rows; ++row) {
      for (int at = 0; at < kTile; at += kLanes) store(load(sums[row] + at) + load(group[row] + at), sums[row] + at);
    }
  }
}

/// `multiply_strip` takes the index of a strip of weights, and the other arguments of multiply_tile.
template <typename Format, typename MultiplyStrip>
HWY_INLINE void linear_with(const Linear& job, const MultiplyStrip& multiply_strip) {
  int strip = 0;
  HWY_ALIGN TileRow sums[kMaxLinearRows];
  HWY_ALIGN TileRow gates[kMaxLinearRows];
  for (int column = 0; column < job.output_tiles * kTile; column += kTile) {
    const ConstRows residual = job.residual.data != nullptr ? job.residual.from(0, column) : ConstRows();
    const FloatSource products{{sums[0], kTile}};
    if (job.gated) {
      multiply_strip(strip++, job.gate_bias, column, sums);
      finish_tile<Format>(products, job.rows, job.activation, {}, {{gates[0], kTile}});
    }
    multiply_strip(strip++, job.bias, column, sums);
    for (int row = 0; job.peaks.data != nullptr && row < job.rows; ++row) {
      Floats peak = load(sums[row]);
      for (int at = kLanes; at < kTile; at += kLanes) peak = hn::Max(peak, load(sums[row] + at));
      job.peaks[row][column / kTile] = hn::ReduceMax(kF32, peak);
    }
    job.gated ? finish_gated_tile<Format>(products, gates, job.rows, residual, job.output.from(0, column))
              : finish_tile<Format>(products, job.rows, job.activation, residual, job.output.from(0, column));
  }
}

template <typename Format, typename Block>
void linear(const Linear& job) {
  linear_with<Format>(job, [&](std::ptrdiff_t strip, const float* bias, int column, TileRow* sums) HWY_ATTR {
    multiply_tile<Format>(job, reinterpret_cast<const Block*>(job.weights) + strip * job.input_tiles, bias, column,
                          sums);
  });
}

struct Moments {
  float mean = 0;
  float variance = 0;
};

HWY_INLINE Moments moments_of(const float* values, int width, bool centred) {
  Floats sums[4];
  set_to_zero(sums);
  for (int at = 0; centred && at < width; at += 4 * kLanes) {
    for (int v = 0; v < 4; ++v) sums[v] += load(values + at + v * kLanes);
  }
  const float mean = hn::ReduceSum(kF32, sums[0] + sums[1] + sums[2] + sums[3]) / width;
  Floats squares[4];
  set_to_zero(squares);
  for (int at = 0; at < width; at += 4 * kLanes) {
    for (int v = 0; v < 4; ++v) {
      const Floats deviation = load(values + at + v * kLanes) - splat(mean);
      squares[v] = hn::MulAdd(deviation, deviation, squares[v]);
    }
  }
  const float from_padding = (round_up(width, 4 * kLanes) - width) * mean * mean;
  return {mean,
          std::max(0.F, hn::ReduceSum(kF32, squares[0] + squares[1] + squares[2] + squares[3]) - from_padding) / width};
}

template <typename Format>
void norm(const Norm& job) {
  for (int first = 0; first < job.rows; first += kSpansAtOnce) {
    const int count = std::min(kSpansAtOnce, job.rows - first);
    const ConstRows input = job.input.from(first);
    float means[kSpansAtOnce];
    float factors[kSpansAtOnce];
    for (int row = 0; row < count; ++row) {
      const Moments moments = moments_of(input[row], job.width, job.subtracts_mean);
      means[row] = moments.mean;
      factors[row] = 1 / std::sqrt(moments.variance + job.epsilon);
    }
    for (int column = 0; column < job.width; column += kTile) {
      const float* gain = job.gain + column;
      const float* bias = job.bias != nullptr ? job.bias + column : kZeros;
      const auto normalised = [&](int row, int at) HWY_ATTR {
        const Floats normal = (load(input[row] + column + at) - splat(means[row])) * splat(factors[row]);
        return hn::MulAdd(normal, load(gain + at), load(bias + at));
      };
      write_rows<Format>(normalised, count, {}, job.output.from(first, column));
    }
  }
}

/// In place, with zeros to the end of the last tile.
inline void softmax(float* scores, int length) {
  const int padded = round_up(length, kTile);
  std::fill(scores + length, scores + padded, -std::numeric_limits<float>::infinity());
  Floats peaks = load(scores);
  for (int at = 0; at < padded; at += kLanes) peaks = hn::Max(peaks, load(scores + at));
  const Floats peak = hn::MaxOfLanes(kF32, peaks);
  Floats sums = hn::Zero(kF32);
  for (int at = 0; at < padded; at += kLanes) {
    const Floats weight = exp2((load(scores + at) - peak) * splat(std::numbers::log2e_v<float>));
    sums += weight;
    store(weight, scores + at);
  }
  const Floats factor = splat(1) / hn::SumOfLanes(kF32, sums);
  for (int at = 0; at < padded; at += kLanes) store(load(scores + at) * factor, scores + at);
  std::fill(scores + length, scores + padded, 0.F);
}

template <typename Format, typename Block>
void pack_weights(ConstRows weights, int input_tiles, Block* blocks) {
  HWY_ALIGN TileRow transposed[kTile];
  for (int tile = 0; tile < input_tiles; ++tile) {
    transpose_tile(weights.from(0, tile * kTile), transposed);
    Format::make_block(transposed, blocks[tile]);
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
