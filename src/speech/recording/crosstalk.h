#pragma once

#include <span>
#include <vector>

#include "media/audio_source.h"

// Each speaker's microphone also hears the others, and a model would write their words down twice.

namespace hearth::speech {

/// media::levels_of() each speaker's audio.
using SpeakerLevels = std::vector<std::vector<float>>;

/// Whether two speakers' audio is the same sound, as in a stereo file of one microphone.
bool is_same_sound(std::span<const float> first, std::span<const float> second);

/// For each of a speaker's levels: whether it is more than the others' voices account for.
std::vector<bool> own_frames(const SpeakerLevels& levels, std::size_t speaker);

/// Silences a source outside its own frames.
class GatedAudio final : public media::AudioSource {
 public:
  GatedAudio(media::AudioSource& source, std::vector<bool> own) : source_(source), own_(std::move(own)) {}

  std::size_t read(std::span<float> samples) override;
  std::string name() const override { return source_.name(); }
  std::optional<double> expected_seconds() const override { return source_.expected_seconds(); }

 private:
  media::AudioSource& source_;
  std::vector<bool> own_;
  std::size_t position_ = 0;
  float gain_ = 1;
};

}  // namespace hearth::speech
