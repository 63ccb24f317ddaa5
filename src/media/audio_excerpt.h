#pragma once

#include <cstdint>

#include "hearth/error.h"
#include "media/audio_source.h"

namespace hearth::media {

class OffsetPastEnd : public Error {
 public:
  using Error::Error;
};

/// Part of a source. It skips by decoding, which is exact and works on pipes.
class AudioExcerpt final : public AudioSource {
 public:
  /// A `duration` of 0 means all the rest. Fails if `offset` lies past the end.
  AudioExcerpt(AudioSource& source, double offset, double duration);

  std::size_t read(std::span<float> samples) override;
  std::optional<double> expected_seconds() const override;

 private:
  AudioSource& source_;
  double offset_;
  double duration_;
  std::uint64_t samples_left_;
};

}  // namespace hearth::media
