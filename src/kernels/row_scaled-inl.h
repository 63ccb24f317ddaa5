// The kernels of kernels/row_scaled.h.

#pragma once

#include "kernels/int8-inl.h"
#include "kernels/linear-inl.h"
#include "kernels/row_scaled.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

class RowScaled final : public RowScaledKernels {
 public:
  void pack_weights(Rows weights, int input_tiles, std::byte* strip) const override {
    auto* scales = reinterpret_cast<float*>(strip);
    for (int output = 0; output < kTile; ++output) {
      float* row = weights[output];
      for (int tile = 0; tile < input_tiles; ++tile) hadamard_span(row + tile * kTile, row + tile * kTile);
      Floats peak = splat(kSmallestPeak);
      for (int at = 0; at < input_tiles * kTile; at += kLanes) peak = hn::Max(peak, hn::Abs(load(row + at)));
      scales[output] = hn::ReduceMax(kF32, peak) / Int8::kLargestCode;
    }
    HWY_ALIGN TileRow transposed[kTile];
    for (int tile = 0; tile < input_tiles; ++tile) {
      transpose_tile(weights.from(0, tile * kTile), transposed);
      auto& codes = reinterpret_cast<Int8::Codes*>(scales + kTile)[tile];
      for (int column = 0; column < kTile; column += kLanes)
        Int8::write_columns(transposed, column, load(scales + column), Int8::kBlockOffset, codes);
    }
  }

  void quantise_pass(Operand input, int rows, int tiles, std::byte* pass) const override {
    auto& head = *reinterpret_cast<PassHead*>(pass);
    auto* codes = reinterpret_cast<PassTile*>(&head + 1);
    const auto span = [&](int row, int tile) -> const Bf16Span& {
      return *bf16_spans_of(input.from(row, tile * kTile));
    };
    for (int row = 0; row < rows; ++row) {
      // Without their signs, floats are in the order of their bits, and one that is not a number comes last.
      auto peaks = hn::Zero(kI16);
      for (int tile = 0; tile < tiles; ++tile) {
        for (int at = 0; at < kTile / 2; at += kLanes) {
          const auto pairs = hn::BitCast(kI16, hn::LoadU(kI32, span(row, tile).pairs + at));
          peaks = hn::Max(peaks, pairs & hn::Set(kI16, 0x7FFF));
        }
      }
      const auto peak = std::bit_cast<float>(hn::ReduceMax(kI16, peaks) << 16);
      head.scales[row] = (peak + kSmallestPeak) / Int8::kLargestCode;
    }
    for (int row = 0; row < rows; ++row) {
      const Floats factor = splat(1 / head.scales[row]);
      WideSum total(hn::Zero(kI32));
      for (int tile = 0; tile < tiles; ++tile) {
        Floats values[kTileVectors];
        load_bf16(span(row, tile), values);
        // A pass's tiles lie too far apart for the processor to foresee the next pass's.
        for (int at = 0; at < kTile / 2; at += 16) __builtin_prefetch(span(row + kRowsPerPass, tile).pairs + at, 0, 2);
        for (int v = 0; v < kTileVectors; v += 4) {
          const auto code = [&](int index) HWY_ATTR { return hn::NearestInt(values[v + index] * factor); };
          const auto bytes = hn::OrderedDemote2To(kI8, hn::OrderedDemote2To(kI16, code(0), code(1)),
                                                  hn::OrderedDemote2To(kI16, code(2), code(3)));
          hn::Store(bytes, kI8, codes[tile][row].codes + v * kLanes);
          if constexpr (!kLeftIsSigned) total.add(hn::Set(kU8, Int8::kBlockOffset), hn::BitCast(kU8, bytes));
        }
      }
      head.starts[row] = -hn::ReduceSum(kI32, total.total());
    }
  }

  void linear(const Linear& job, const std::byte* passes) const override {
    const std::byte* strip = job.weights;
    HWY_ALIGN SumRow sums[kMaxLinearRows];
    HWY_ALIGN TileRow gates[kMaxLinearRows];
    float row_scales[kMaxLinearRows];
    for (int row = 0; row < job.rows; ++row)
      row_scales[row] = head_of(passes, row, job.input_tiles).scales[row % kRowsPerPass];
    for (int column = 0; column < job.output_tiles * kTile; column += kTile) {
      // Multiplies by the next strip, and returns its results as a source for finish_tile().
      const auto multiply = [&](const float* bias) HWY_ATTR {
        multiply_strip(job, passes, strip, job.output.from(0, column), sums);
        const auto* scales =
            reinterpret_cast<const float*>(std::exchange(strip, strip + row_scaled_strip_bytes(job.input_tiles)));
        return [&, scales, bias = bias != nullptr ? bias + column : kZeros](int row, int at) HWY_ATTR {
          const Floats sum = hn::ConvertTo(kF32, hn::Load(kI32, sums[row] + at));
          return hn::MulAdd(sum * load(scales + at), splat(row_scales[row]), load(bias + at));
        };
      };
      const ConstRows residual = job.residual.data != nullptr ? job.residual.from(0, column) : ConstRows();
      if (!job.gated) {
        finish_tile<Int8>(multiply(job.bias), job.rows, job.activation, residual, job.output.from(0, column));
        continue;
      }
      finish_tile<Int8>(multiply(job.gate_bias), job.rows, job.activation, {}, {{gates[0], kTile}});
      finish_gated_tile<Int8>(multiply(job.bias), gates, job.rows, residual, job.output.from(0, column));
    }
  }

 private:
  /// Keeps the scale of an all-zero row finite.
  static constexpr float kSmallestPeak = 1e-20F;
  /// Tiles that all passes go through before the next ones: their 16 kB of weights stay in a 32 kB L1 cache.
  static constexpr int kTilesPerChunk = 4;
  /// 24 sums fit in the 32 registers of AVX-512 and of Arm.
  static constexpr int kVectors = kLanes == 16 || HWY_ARCH_ARM ? 4 : 2;

  struct alignas(kTile) PassHead {
    float scales[kRowsPerPass];
    /// As Int8::Span::start.
    std::int32_t starts[kRowsPerPass];
  };
  struct RowCodes {
    std::int8_t codes[kTile];
  };
  using PassTile = RowCodes[kRowsPerPass];
  using SumRow = std::int32_t[kTile];
  static_assert(row_scaled_pass_bytes(1) == sizeof(PassHead) + sizeof(PassTile));

  static const PassHead& head_of(const std::byte* passes, int row, int tiles) {
    return *reinterpret_cast<const PassHead*>(passes + row / kRowsPerPass * row_scaled_pass_bytes(tiles));
  }

  /// One pass's part of a chunk.
  struct Chunk {
    const PassTile* rows;
    const Int8::Codes* weights;
    int tiles;
    /// Set in a row's first chunk. Later ones go on from `sums`.
    const std::int32_t* starts;
    /// Each step fetches one line of later weights, this far from the last.
    const std::byte* ahead;
    int ahead_stride;
  };

  template <int Height>
  static HWY_NOINLINE void multiply_chunk(const Chunk& chunk, SumRow* sums) {
    const std::byte* ahead = chunk.ahead;
    const std::ptrdiff_t ahead_stride = chunk.ahead_stride;
    HWY_UNROLL(1)
    for (int column = 0; column < kTile; column += kVectors * kLanes) {
      ProductTile<Height, kVectors, kHasMatrixProduct> products([&](int row, int v) HWY_ATTR {
        return chunk.starts != nullptr ? hn::Set(kI32, chunk.starts[row])
                                       : hn::Load(kI32, sums[row] + column + v * kLanes);
      });
      HWY_UNROLL(1)
      for (int tile = 0; tile < chunk.tiles; ++tile) {
        const Int8::Codes& weights = chunk.weights[tile];
        products.add(chunk.rows[tile], [&](int step, int v) HWY_ATTR {
          if (v == 0) __builtin_prefetch(std::exchange(ahead, ahead + ahead_stride), 0, 2);
          return hn::Load(kU8, weights[step][column + v * kLanes]);
        });
      }
      for (int row = 0; row < Height; ++row) {
        for (int v = 0; v < kVectors; ++v) hn::Store(products.total(row, v), kI32, sums[row] + column + v * kLanes);
      }
    }
  }

  template <int Height = kRowsPerPass>
  static HWY_INLINE void multiply_few_rows(int rows, const Chunk& chunk, SumRow* sums) {
    if (rows >= Height) return multiply_chunk<Height>(chunk, sums);
    if constexpr (Height > 1) multiply_few_rows<Height - 1>(rows, chunk, sums);
  }

  static void multiply_strip(const Linear& job, const std::byte* passes, const std::byte* strip,
                             const Destination& output, SumRow* sums) {
    const auto* weights = reinterpret_cast<const Int8::Codes*>(strip + sizeof(TileRow));
    // A command's rows take about as long to multiply as their weights take to arrive, so each pass fetches its share.
    const int steps = ceil_div(job.rows, kRowsPerPass) * Int8::kSteps * kTileVectors / kVectors;
    const int ahead_stride = ceil_div(static_cast<int>(sizeof *weights), steps);
    for (int first = 0; first < job.input_tiles; first += kTilesPerChunk) {
      const int tiles = std::min(kTilesPerChunk, job.input_tiles - first);
      const auto* ahead = reinterpret_cast<const std::byte*>(weights + first + kTilesPerChunk);
      for (int row = 0; row < job.rows; row += kRowsPerPass) {
        if (first + tiles == job.input_tiles) prefetch_tile<Int8>(output, row, std::min(job.rows, row + kRowsPerPass));
        const PassHead& head = head_of(passes, row, job.input_tiles);
        multiply_few_rows(job.rows - row,
                          {reinterpret_cast<const PassTile*>(&head + 1) + first, weights + first, tiles,
                           first == 0 ? head.starts : nullptr, ahead, ahead_stride},
                          sums + row);
        ahead += ahead_stride * tiles * Int8::kSteps * kTileVectors / kVectors;
      }
    }
  }
};

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
