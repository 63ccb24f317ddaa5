// Matmuls and the row operations around them, written once for any precision.

#if defined(HEARTH_KERNELS_LINEAR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEARTH_KERNELS_LINEAR_INL_H
#undef HEARTH_KERNELS_LINEAR_INL_H
#else
#define HEARTH_KERNELS_LINEAR_INL_H
#endif

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/arithmetic.h"
#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HWY_NAMESPACE {

/// Six rows by two vectors are 12 sums, 2 weights, a row and a product: all 16 registers. Where there are 32, a wider
/// tile is no faster: its long run of scaling at the end overlaps with no products.
constexpr int kMaxHeight = kRowsPerPass;

template <typename Format, int Height, bool Accumulate, bool Prefetch, typename Block>
HWY_NOINLINE void multiply_rows(const typename Format::Span* rows, const Block& block, TileRow* sums) {
  constexpr int kVectors = std::min(kTileVectors, Height == 1 ? 8 : Height == 2 ? 4 : 2);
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

template <typename Format>
HWY_INLINE typename Format::Span* spans_of(const Operand& operand) {
  return reinterpret_cast<typename Format::Span*>(operand.spans) + operand.first;
}

/// Writes one tile of up to kSpansAtOnce rows to the start of a destination.
template <typename Format>
void write_tile(ConstRows values, int rows, const Destination& output) {
  for (int row = 0; output.floats.data != nullptr && row < rows; ++row) {
    for (int at = 0; at < kTile; at += kLanes) store(load(values[row] + at), output.floats[row] + at);
  }
  if (output.operand.spans == nullptr) return;
  HWY_ALIGN TileRow rotated[kSpansAtOnce];
  if (output.operand.rotated) {
    for (int row = 0; row < rows; ++row) hadamard_span(values[row], rotated[row]);
    values = {rotated[0], kTile};
  }
  Format::make_spans(values, rows, spans_of<Format>(output.operand));
}

template <typename Format>
void elementwise(ConstRows input, int rows, int width, Activation activation, ConstRows residual, Destination output) {
  for (int first = 0; first < rows; first += kSpansAtOnce) {
    const int count = std::min(kSpansAtOnce, rows - first);
    for (int column = 0; column < width; column += kTile) {
      HWY_ALIGN TileRow changed[kSpansAtOnce];
      ConstRows values = input.from(first, column);
      const auto change = [&](const auto& function) HWY_ATTR {
        for (int row = 0; row < count; ++row) {
          for (int at = 0; at < kTile; at += kLanes)
            store(function(load(values[row] + at), row, at), changed[row] + at);
        }
        values = {changed[0], kTile};
      };
      if (activation == Activation::gelu) change([](Floats x, int, int) HWY_ATTR { return gelu<Format::kExact>(x); });
      if (activation == Activation::relu) change([](Floats x, int, int) HWY_ATTR { return hn::ZeroIfNegative(x); });
      if (activation == Activation::silu) change([](Floats x, int, int) HWY_ATTR { return times_sigmoid(x, x); });
      if (activation == Activation::gelu_tanh) change([](Floats x, int, int) HWY_ATTR { return gelu_tanh(x); });
      if (activation == Activation::sigmoid)
        change([](Floats x, int, int) HWY_ATTR { return times_sigmoid(splat(1), x); });
      if (residual.data != nullptr) {
        const ConstRows added = residual.from(first, column);
        change([&](Floats x, int row, int at) HWY_ATTR { return x + load(added[row] + at); });
      }
      write_tile<Format>(values, count, output.from(first, column));
    }
  }
}

/// Starts to fetch one tile of some of a destination's rows into the L2 cache.
template <typename Format>
HWY_INLINE void prefetch_tile(const Destination& output, int first, int end) {
  for (int row = first; row < end; ++row) {
    for (int at = 0; output.floats.data != nullptr && at < kTile; at += 16) {
      __builtin_prefetch(output.floats[row] + at, 0, 2);
    }
    if (output.operand.spans != nullptr) __builtin_prefetch(spans_of<Format>(output.operand) + row, 0, 2);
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
  fill_rows(bias != nullptr ? bias + column : nullptr, job.rows, sums);
  const Destination output = job.output.from(0, column);
  const int rows_per_tile = ceil_div(job.rows, job.input_tiles);
  for (int tile = 0, fetched = 0; tile < job.input_tiles; ++tile, fetched += rows_per_tile) {
    prefetch_tile<Format>(output, fetched, std::min(job.rows, fetched + rows_per_tile));
    const auto* rows = spans_of<Format>(job.input.from(0, tile * kTile));
    if constexpr (!std::is_same_v<Block, typename Format::Block>) {
      // Once, and not for each six rows.
      if (job.rows > 2 * kMaxHeight) {
        typename Format::Block expanded;
        Format::expand(blocks[tile], expanded);
        multiply_block<Format, true>(rows, job.rows, expanded, sums);
        continue;
      }
    }
    multiply_block<Format, true>(rows, job.rows, blocks[tile], sums);
  }
}

/// `multiply_strip` takes the index of a strip of weights, and the other arguments of multiply_tile.
template <typename Format, typename MultiplyStrip>
HWY_INLINE void linear_with(const Linear& job, const MultiplyStrip& multiply_strip) {
  int strip = 0;
  HWY_ALIGN TileRow sums[kMaxLinearRows];
  HWY_ALIGN TileRow gates[kMaxLinearRows];
  for (int column = 0; column < job.output_tiles * kTile; column += kTile) {
    if (job.gated) {
      multiply_strip(strip++, job.gate_bias, column, gates);
      elementwise<Format>({gates[0], kTile}, job.rows, kTile, job.activation, {}, {{gates[0], kTile}});
    }
    multiply_strip(strip++, job.bias, column, sums);
    for (int row = 0; job.gated && row < job.rows; ++row) {
      for (int at = 0; at < kTile; at += kLanes) store(load(sums[row] + at) * load(gates[row] + at), sums[row] + at);
    }
    const ConstRows residual = job.residual.data != nullptr ? job.residual.from(0, column) : ConstRows();
    elementwise<Format>({sums[0], kTile}, job.rows, kTile, job.gated ? Activation::none : job.activation, residual,
                        job.output.from(0, column));
  }
}

template <typename Format, typename Block>
void linear(const Linear& job) {
  linear_with<Format>(job, [&](std::ptrdiff_t strip, const float* bias, int column, TileRow* sums) HWY_ATTR {
    multiply_tile<Format>(job, reinterpret_cast<const Block*>(job.weights) + strip * job.input_tiles, bias, column,
                          sums);
  });
}

template <typename Format>
void estimate(const Linear& job, Rows peaks) {
  static_assert(kMaxEstimateRows <= std::min(kMaxHeight, kSpansAtOnce));
  const auto* block = reinterpret_cast<const typename Format::Int4Block*>(job.weights);
  for (int output_tile = 0; output_tile < job.output_tiles; ++output_tile) {
    HWY_ALIGN TileRow sums[kMaxEstimateRows];
    fill_rows(job.bias != nullptr ? job.bias + output_tile * kTile : nullptr, job.rows, sums);
    for (int tile = 0; tile < job.input_tiles; ++tile) {
      multiply_few_rows<Format, true, /*Prefetch=*/true>(spans_of<Format>(job.input.from(0, tile * kTile)), job.rows,
                                                         *block++, sums);
    }
    for (int row = 0; row < job.rows; ++row) {
      Floats peak = load(sums[row]);
      for (int at = kLanes; at < kTile; at += kLanes) peak = hn::Max(peak, load(sums[row] + at));
      peaks[row][output_tile] = hn::ReduceMax(kF32, peak);
    }
    write_tile<Format>({sums[0], kTile}, job.rows, job.output.from(0, output_tile * kTile));
  }
}

struct Moments {
  float mean = 0;
  float variance = 0;
};

HWY_INLINE Moments moments_of(const float* values, int width, bool centred) {
  Floats sums[4] = {};
  for (int at = 0; centred && at < width; at += 4 * kLanes) {
    for (int v = 0; v < 4; ++v) sums[v] += load(values + at + v * kLanes);
  }
  const float mean = hn::ReduceSum(kF32, sums[0] + sums[1] + sums[2] + sums[3]) / width;
  Floats squares[4] = {};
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
      HWY_ALIGN TileRow values[kSpansAtOnce];
      for (int row = 0; row < count; ++row) {
        for (int at = column; at < column + kTile; at += kLanes) {
          const Floats normal = (load(input[row] + at) - splat(means[row])) * splat(factors[row]);
          const Floats bias = job.bias != nullptr ? load(job.bias + at) : hn::Zero(kF32);
          store(hn::MulAdd(normal, load(job.gain + at), bias), values[row] + (at - column));
        }
      }
      write_tile<Format>({values[0], kTile}, count, job.output.from(first, column));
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

}  // namespace hearth::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
