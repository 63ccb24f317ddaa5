#include "media/log_mel.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "hearth/error.h"
#include "support/plain_mel.h"

namespace hearth::media {
namespace {

using ::testing::Each;
using ::testing::FloatNear;
using ::testing::Pointwise;

/// Noise and a tone, fading in so that the quietest values meet the floor.
std::vector<float> sound(std::size_t count) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> noise(-0.05F, 0.05F);
  std::vector<float> samples(count);
  for (std::size_t i = 0; i < count; ++i) {
    samples[i] = (noise(random) + 0.5 * std::sin(0.3 * i)) * std::pow((i + 1.0) / count, 4);
  }
  return samples;
}

std::vector<double> plain_power(const std::vector<float>& samples, int frame) {
  std::vector<double> power;
  for (int bin = 0; bin <= 200; ++bin) {
    std::complex<double> sum;
    for (int i = 0; i < 400; ++i) {
      const std::size_t at = std::abs(frame * 160 + i - 200);
      const double angle = 2 * std::numbers::pi * i / 400;
      if (at < samples.size()) sum += samples[at] * (0.5 - 0.5 * std::cos(angle)) * std::polar(1.0, -angle * bin);
    }
    power.push_back(std::norm(sum));
  }
  return power;
}

/// The definition, in doubles. Frames past the end count towards the maximum and are then dropped.
std::vector<float> plain_log_mel(const std::vector<float>& samples, int bands) {
  const int frames = static_cast<int>(samples.size() / 160);
  std::vector<float> values;
  for (int frame = 0; frame < frames + 5; ++frame) {
    const std::vector<double> power = plain_power(samples, frame);
    for (int band = 0; band < bands; ++band)
      values.push_back(std::log10(std::max(testing::plain_mel_energy(power, band, bands), 1e-10)));
  }
  const float floor = std::ranges::max(values) - 8;
  values.resize(frames * bands);
  for (float& value : values) value = (std::max(value, floor) + 4) / 4;
  return values;
}

std::vector<float> features_of(const std::vector<float>& samples, int bands, int frames) {
  std::vector<float> features(frames * bands, 99);
  EXPECT_EQ(log_mel(samples, bands, features), std::min<int>(samples.size() / 160, frames));
  return features;
}

TEST(LogMel, MatchesItsDefinitionAndPadsWithZeros) {
  for (const int bands : {80, 128}) {
    for (const int count : {0, 1, 159, 160, 199, 201, 400, 640, 4321}) {
      std::vector<float> expected = plain_log_mel(sound(count), bands);
      expected.resize(30 * bands);
      EXPECT_THAT(features_of(sound(count), bands, 30), Pointwise(FloatNear(1e-4), expected)) << count << " samples";
    }
  }
}

TEST(LogMel, AClickInTheLastSampleOfThirtySecondsSetsTheFloor) {
  std::vector<float> short_clip(1600);
  std::vector<float> full_window(30 * kSampleRate);
  short_clip.back() = full_window.back() = 1;
  EXPECT_NEAR(features_of(full_window, 80, 3000)[0], plain_log_mel(short_clip, 80)[0], 1e-5);
}

TEST(LogMel, TakesNonFiniteSamplesAsSilence) {
  std::vector<float> samples = sound(3200);
  samples[1000] = samples[2000] = samples[3000] = 0;
  const std::vector<float> expected = features_of(samples, 80, 20);
  samples[1000] = std::numeric_limits<float>::quiet_NaN();
  samples[2000] = std::numeric_limits<float>::infinity();
  samples[3000] = std::numeric_limits<float>::lowest();
  EXPECT_EQ(features_of(samples, 80, 20), expected);
}

TEST(LogMelStream, AnyWindowsEqualOneShot) {
  EXPECT_TRUE(rc::check([] {
    const auto between = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
    const int bands = *rc::gen::element(80, 128);
    std::vector<float> samples = sound(between(0, 70 * kSampleRate));
    // Past 30 s the two agree only if the loudest part has been heard.
    if (samples.size() > 30 * kSampleRate) std::fill_n(samples.begin(), 800, 1.0F);
    const int length = static_cast<int>(samples.size() / kHopLength);
    const std::vector<float> whole = features_of(samples, bands, length + 7000);

    AudioSamples source(samples);
    LogMelStream stream(source, bands);
    for (int first = 0; first <= length; first += *rc::gen::element(0, 1, between(0, 3500))) {
      const int frames = between(0, 3200);
      std::vector<float> window(frames * bands, 99);
      RC_ASSERT(stream.window(first, frames, window) == std::min(frames, length - first));
      RC_ASSERT(std::ranges::equal(window, std::span(whole).subspan(first * bands, window.size())));
    }
  }));
}

TEST(LogMelStream, ReadsLittleMoreThanItsWindows) {
  const std::vector<float> samples(100 * kSampleRate);
  AudioSamples source(samples);
  LogMelStream stream(source, 80);
  std::vector<float> window(3000 * 80);
  EXPECT_EQ(stream.window(2000, 3000, window), 3000);
  EXPECT_NEAR(stream.seconds_read(), 50, 0.1);
  EXPECT_EQ(stream.window(20000, 3000, window), 0);
  EXPECT_THAT(window, Each(0.0F));
  EXPECT_EQ(stream.seconds_read(), 100);
  EXPECT_THROW(stream.window(19999, 3000, window), Error);
  EXPECT_THROW(stream.window(20000, 3001, window), Error);
}

}  // namespace
}  // namespace hearth::media
