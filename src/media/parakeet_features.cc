#include "media/parakeet_features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "media/mel_filters.h"
#include "media/power_spectrum.h"

namespace hearth::media {
namespace {

constexpr int kParakeetFftSize = 512;
constexpr float kPreemphasis = 0.97F;
constexpr float kLogGuard = 0x1p-24F;
constexpr double kDeviationGuard = 1e-5;

/// ln(x) for a positive normal float, to about its last bit. Unlike std::log, a loop of these becomes vector code.
float vectorizable_log(float x) {
  // x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
  const auto bits = std::bit_cast<std::int32_t>(x);
  const std::int32_t exponent = (bits - std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const auto mantissa = std::bit_cast<float>(bits - exponent * (1 << 23));
  // ln(mantissa) = 2 atanh(z). With |z| < 0.172, the first term that the series leaves out is under 1e-9.
  const float z = (mantissa - 1) / (mantissa + 1);
  float series = 0;
  for (const float coefficient : {2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3, 2.F}) series = series * (z * z) + coefficient;
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> + z * series;
}

/// A frame is centred on its time, so half a window of zeros comes first. Zeros also follow, for the last frames.
std::vector<float> preemphasized_and_padded(std::span<const float> samples) {
  constexpr std::size_t kBefore = kWindowLength / 2;
  std::vector<float> padded(kBefore + samples.size() + kLanesSpan);
  if (!samples.empty()) padded[kBefore] = finite_sample(samples[0]);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    padded[kBefore + i] = finite_sample(samples[i]) - kPreemphasis * finite_sample(samples[i - 1]);
  }
  return padded;
}

/// The sums are doubles, so that a constant band has its exact mean and rounding is not scaled up into a signal.
void normalize_bands(std::span<float> features, std::size_t frames, std::size_t bands) {
  std::vector<double> means(bands);
  std::vector<double> squares(bands);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (std::size_t band = 0; band < bands; ++band) means[band] += features[frame * bands + band];
  }
  for (double& mean : means) mean /= static_cast<double>(frames);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (std::size_t band = 0; band < bands; ++band) {
      const double centred = features[frame * bands + band] - means[band];
      squares[band] += centred * centred;
      features[frame * bands + band] = static_cast<float>(centred);
    }
  }
  const auto degrees_of_freedom = static_cast<double>(std::max<std::size_t>(frames - 1, 1));
  std::vector<float> scales(bands);
  for (std::size_t band = 0; band < bands; ++band) {
    scales[band] = static_cast<float>(1 / (std::sqrt(squares[band] / degrees_of_freedom) + kDeviationGuard));
  }
  for (std::size_t frame = 0; frame < frames; ++frame) {
    for (std::size_t band = 0; band < bands; ++band) features[frame * bands + band] *= scales[band];
  }
}

}  // namespace

std::vector<float> parakeet_features(std::span<const float> samples, int bands) {
  static const FrameWindow hann = hann_window(kWindowLength - 1);
  const MelFilters& filters = MelFilters::shared(bands, kParakeetFftSize);
  const std::size_t frames = samples.size() / kHopLength;
  if (frames == 0) return {};

  const std::vector<float> padded = preemphasized_and_padded(samples);
  std::vector<float> features((frames + kLanes - 1) * bands);
  for (std::size_t frame = 0; frame < frames; frame += kLanes) {
    const auto power =
        power_spectra<kParakeetFftSize>(std::span(padded).subspan(frame * kHopLength).first<kLanesSpan>(), hann);
    for (int band = 0; band < bands; ++band) {
      const Lanes energy = filters.energy(band, power);
      for (int lane = 0; lane < kLanes; ++lane) features[(frame + lane) * bands + band] = energy[lane];
    }
  }
  features.resize(frames * bands);
  for (float& value : features) value = vectorizable_log(value + kLogGuard);
  normalize_bands(features, frames, bands);
  return features;
}

}  // namespace hearth::media
