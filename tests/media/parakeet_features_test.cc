#include "media/parakeet_features.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <random>

#include "hearth/error.h"
#include "support/plain_mel.h"

namespace hearth::media {
namespace {

/// Noise that fades in from far below the logarithm's guard value.
std::vector<float> swelling_noise(std::size_t count) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> noise(-1, 1);
  std::vector<float> samples(count);
  for (std::size_t i = 0; i < count; ++i) samples[i] = noise(random) * std::pow((i + 1.0) / count, 4);
  return samples;
}

std::vector<double> plain_preemphasized_power(const std::vector<float>& samples, int frame) {
  std::vector<double> power;
  for (int bin = 0; bin <= 256; ++bin) {
    std::complex<double> sum;
    for (int i = 0; i < 400; ++i) {
      const int at = frame * 160 - 256 + 56 + i;
      if (at < 0 || at >= std::ssize(samples)) continue;
      const double value = samples[at] - (at > 0 ? 0.97 * samples[at - 1] : 0);
      const double hann = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / 399);
      sum += value * hann * std::polar(1.0, -2 * std::numbers::pi * (56 + i) * bin / 512);
    }
    power.push_back(std::norm(sum));
  }
  return power;
}

/// The definition, in doubles.
std::vector<float> plain_parakeet_features(const std::vector<float>& samples, int bands) {
  const int frames = static_cast<int>(samples.size() / 160);
  std::vector<std::vector<double>> logs(bands);
  for (int frame = 0; frame < frames; ++frame) {
    const std::vector<double> power = plain_preemphasized_power(samples, frame);
    for (int band = 0; band < bands; ++band) {
      logs[band].push_back(std::log(testing::plain_mel_energy(power, band, bands) + 0x1p-24));
    }
  }
  std::vector<float> features(frames * bands);
  for (int band = 0; band < bands; ++band) {
    double mean = 0;
    double variance = 0;
    for (const double log : logs[band]) mean += log / frames;
    for (const double log : logs[band]) variance += (log - mean) * (log - mean) / (frames - 1);
    for (int frame = 0; frame < frames; ++frame) {
      features[frame * bands + band] = (logs[band][frame] - mean) / (std::sqrt(variance) + 1e-5);
    }
  }
  return features;
}

TEST(ParakeetFeatures, FollowTheDefinition) {
  for (const auto& [count, bands] : {std::pair(480, 128), {959, 80}, {1280, 128}, {4001, 80}, {4200, 128}}) {
    const std::vector<float> samples = swelling_noise(count);
    EXPECT_THAT(parakeet_features(samples, bands),
                ::testing::Pointwise(::testing::FloatNear(2e-4F), plain_parakeet_features(samples, bands)))
        << count;
  }
}

TEST(ParakeetFeatures, AreZerosWhereNothingVaries) {
  EXPECT_THAT(parakeet_features({}, 80), ::testing::IsEmpty());
  EXPECT_THAT(parakeet_features(swelling_noise(159), 80), ::testing::IsEmpty());
  EXPECT_EQ(parakeet_features(swelling_noise(319), 80), std::vector<float>(80));
  EXPECT_EQ(parakeet_features(std::vector<float>(301 * 160), 128), std::vector<float>(301 * 128));
}

TEST(ParakeetFeatures, TakeSamplesThatAreNotFiniteAsZeros) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> samples = swelling_noise(2000);
  samples[0] = samples[1500] = 0;
  const std::vector<float> expected = parakeet_features(samples, 80);
  for (const float bad : {Limits::quiet_NaN(), Limits::infinity(), Limits::lowest()}) {
    samples[0] = samples[1500] = bad;
    EXPECT_EQ(parakeet_features(samples, 80), expected);
  }
}

TEST(ParakeetFeatures, StayFiniteForTheLoudestSamplesThatAreKept) {
  std::vector<float> samples(2000);
  for (int i = 0; i < 1000; ++i) samples[i] = i % 2 == 0 ? 1e12F : -1e12F;
  for (const float value : parakeet_features(samples, 128)) ASSERT_LT(std::abs(value), 4);
}

TEST(ParakeetFeatures, RefuseAnImpossibleNumberOfBands) {
  for (const int bands : {0, -1, 258}) EXPECT_THROW(parakeet_features(swelling_noise(800), bands), Error);
}

}  // namespace
}  // namespace hearth::media
