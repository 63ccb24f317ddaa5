#pragma once

#include <array>
#include <span>

namespace hearth::media {

constexpr int kFftSize = 400;
constexpr int kSpectrumBins = kFftSize / 2 + 1;
/// Samples from one frame to the next: 10 ms.
constexpr int kHopLength = 160;

/// One value from each of several neighbouring frames. Transforming frames side by side needs no shuffles, and
/// 16 bytes is the vector that every CPU has. (FFmpeg's transform has no fast path for this size, and takes 45 ms for
/// 30 s.)
constexpr int kLanes = 4;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));

/// The samples that kLanes neighbouring frames cover.
constexpr int kLanesSpan = (kLanes - 1) * kHopLength + kFftSize;

using PowerSpectra = std::array<Lanes, kSpectrumBins>;

/// The power at each frequency, under a periodic Hann window.
PowerSpectra power_spectra(std::span<const float, kLanesSpan> samples);

}  // namespace hearth::media
