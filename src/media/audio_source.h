#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace hearth::media {

constexpr int kSampleRate = 16000;

/// A stream of mono samples at kSampleRate.
class AudioSource {
 public:
  virtual ~AudioSource() = default;

  /// Returns how many samples it wrote: fewer than asked for only at the end.
  virtual std::size_t read(std::span<float> samples) = 0;
  /// What an error calls it.
  virtual std::string name() const { return "the audio"; }
  /// The length that the source claims, for progress reports only.
  virtual std::optional<double> expected_seconds() const = 0;
  /// Once it has ended: what was wrong with it, though not wrong enough to fail. Mostly empty.
  virtual std::string warning() const { return ""; }
};

class AudioSamples final : public AudioSource {
 public:
  explicit AudioSamples(std::span<const float> samples) : samples_(samples) {}

  std::size_t read(std::span<float> samples) override {
    const std::size_t count = std::min(samples.size(), samples_.size() - position_);
    std::ranges::copy(samples_.subspan(position_, count), samples.begin());
    position_ += count;
    return count;
  }
  std::optional<double> expected_seconds() const override { return static_cast<double>(samples_.size()) / kSampleRate; }

 private:
  std::span<const float> samples_;
  std::size_t position_ = 0;
};

}  // namespace hearth::media
