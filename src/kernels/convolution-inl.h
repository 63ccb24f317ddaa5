// Convolutions that are too narrow to be matmuls. They run in f32 at any precision, with the channels along the lanes.

#pragma once

#include "kernels/linear-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

/// The 64 channels of one output position. Taps that fall on the padding are skipped.
template <bool OneChannel>
HWY_INLINE void convolve_position(const DepthwiseConvolution& job, int row, int band, float* result) {
  const int top = row * job.stride - job.kernel / 2;
  const int left = band * job.stride - job.band_kernel / 2;
  const int end_row = std::min(top + job.kernel, job.input_end);
  const int end_band = std::min(left + job.band_kernel, job.bands);
  Floats sums[kTileVectors];
  for (int v = 0; v < kTileVectors; ++v) sums[v] = job.bias != nullptr ? load(job.bias + v * kLanes) : hn::Zero(kF32);
  for (int y = std::max(top, job.input_first); y < end_row; ++y) {
    for (int x = std::max(left, 0); x < end_band; ++x) {
      const float* input = job.input[y - job.input_first] + x * job.input_band_stride;
      const float* weights = job.weights + ((y - top) * job.band_kernel + x - left) * kTile;
      for (int v = 0; v < kTileVectors; ++v)
        sums[v] =
            hn::MulAdd(OneChannel ? splat(*input) : load(input + v * kLanes), load(weights + v * kLanes), sums[v]);
    }
  }
  for (int v = 0; v < kTileVectors; ++v) store(sums[v], result + v * kLanes);
}

template <typename Format, bool OneChannel>
void convolve_depthwise(const DepthwiseConvolution& job) {
  HWY_ALIGN TileRow sums[kSpansAtOnce];
  for (int first = 0; first < job.rows; first += kSpansAtOnce) {
    const int count = std::min(kSpansAtOnce, job.rows - first);
    for (int band = 0; band < ceil_div(job.bands, job.stride); ++band) {
      for (int row = 0; row < count; ++row)
        convolve_position<OneChannel>(job, job.first_row + first + row, band, sums[row]);
      elementwise<Format>({sums[0], kTile}, count, kTile, job.activation, {},
                          job.output.from(first, band * job.output_band_stride));
    }
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
