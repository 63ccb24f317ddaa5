#pragma once

#include <array>
#include <cmath>
#include <span>

namespace hearth::media {

/// Samples in a frame: 25 ms.
constexpr int kWindowLength = 400;
/// Samples from one frame to the next: 10 ms.
constexpr int kHopLength = 160;

/// One value from each of several neighbouring frames. Transforming frames side by side needs no shuffles, and
/// 16 bytes is the vector that every CPU has. (FFmpeg's transform has no fast path for a size of 400, and takes 45 ms
/// for 30 s.)
constexpr int kLanes = 4;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));

/// The samples that kLanes neighbouring frames cover.
constexpr int kLanesSpan = (kLanes - 1) * kHopLength + kWindowLength;

using FrameWindow = std::array<float, kWindowLength>;

/// A period of kWindowLength gives the periodic Hann window, and one less gives the symmetric one.
FrameWindow hann_window(int period);

template <int kFftSize>
using PowerSpectra = std::array<Lanes, kFftSize / 2 + 1>;

/// The power at each frequency, of windowed frames that are padded with zeros to kFftSize: 400 or 512.
template <int kFftSize>
PowerSpectra<kFftSize> power_spectra(std::span<const float, kLanesSpan> samples, const FrameWindow& window);

/// Zero for NaN, for infinity and for a sample so large that its power would overflow. Features are normalised over a
/// whole clip, so one such sample would spoil every frame.
inline float finite_sample(float sample) { return std::abs(sample) <= 1e12F ? sample : 0; }

}  // namespace hearth::media
