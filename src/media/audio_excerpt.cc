#include "media/audio_excerpt.h"

#include <cmath>
#include <limits>
#include <vector>

#include "base/fail.h"

namespace hearth::media {

AudioExcerpt::AudioExcerpt(AudioSource& source, double offset, double duration)
    : source_(source), offset_(offset), duration_(duration), samples_left_(std::llround(offset * kSampleRate)) {
  std::vector<float> skipped(std::min<std::uint64_t>(samples_left_, kSampleRate));
  while (samples_left_ > 0) {
    if (read(skipped) == 0) {
      const double length = offset - static_cast<double>(samples_left_) / kSampleRate;
      fail<OffsetPastEnd>("{}: the offset of {} s lies past its end, at {:.2f} s", source.name(), offset, length);
    }
  }
  samples_left_ = duration > 0 ? std::llround(duration * kSampleRate) : std::numeric_limits<std::int64_t>::max();
}

std::size_t AudioExcerpt::read(std::span<float> samples) {
  const std::size_t count = source_.read(samples.first(std::min<std::uint64_t>(samples.size(), samples_left_)));
  samples_left_ -= count;
  return count;
}

std::optional<double> AudioExcerpt::expected_seconds() const {
  const std::optional<double> whole = source_.expected_seconds();
  if (!whole) return duration_ > 0 ? std::optional(duration_) : std::nullopt;
  const double rest = std::max(0.0, *whole - offset_);
  return duration_ > 0 ? std::min(rest, duration_) : rest;
}

}  // namespace hearth::media
