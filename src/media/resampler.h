#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "media/channel_mixer.h"
#include "media/ffmpeg.h"

namespace hearth::media {

/// Turns decoded frames, whose rate and layout may change at any time, into mono samples at kSampleRate, from -1 to 1.
class Resampler {
 public:
  /// Loudspeakers are mixed by their positions where those are known, and microphones count equally.
  enum class Channels { loudspeakers, microphones };

  /// `name` is the file's, for messages. With `only`, the other channels are left out.
  explicit Resampler(std::string name, Channels channels = Channels::loudspeakers, std::optional<int> only = {})
      : name_(std::move(name)), channels_(channels), only_(only) {}

  void append(const AVFrame& frame, std::vector<float>& samples);
  /// Appends what the filter still holds.
  void flush(std::vector<float>& samples);

 private:
  void configure(const AVFrame& frame);
  void convert(const std::uint8_t* const* planes, int count, std::vector<float>& samples);

  std::string name_;
  Channels channels_;
  std::optional<int> only_;
  Owned<SwrContext> context_;
  ChannelMixer mixer_{{1}};
  /// Each channel at kSampleRate, one after the other.
  std::vector<float> resampled_;
  /// Has no samples, only the rate, format and layout that `context_` expects.
  Owned<AVFrame> expected_ = own(av_frame_alloc());
};

}  // namespace hearth::media
