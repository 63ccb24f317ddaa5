#pragma once

#include <span>
#include <vector>

#include "media/audio_source.h"

namespace hearth::media {

/// Samples that one level covers: 10 ms.
constexpr int kLevelSamples = kSampleRate / 100;
/// The level of digital silence.
constexpr float kSilentLevel = -100;

/// The power of each whole 10 ms, in dB of full scale. High pitches count more, so that an "s" shows and hum does not.
std::vector<float> levels_of(std::span<const float> samples);

/// The value that this share of the values lies below. They must not be empty.
float percentile(std::span<const float> values, double share);

/// Passes a source on, and keeps the levels of all that was read.
class MeteredAudio final : public AudioSource {
 public:
  explicit MeteredAudio(AudioSource& source) : source_(source) {}

  std::size_t read(std::span<float> samples) override;
  std::string name() const override { return source_.name(); }
  std::optional<double> expected_seconds() const override { return source_.expected_seconds(); }
  std::span<const float> levels() const { return levels_; }

 private:
  AudioSource& source_;
  std::vector<float> unmetered_;
  std::vector<float> levels_;
};

}  // namespace hearth::media
