#include "hearth/speech_model.h"

#include "api/load_whisper.h"
#include "media/audio_file.h"
#include "speech/transcribe.h"

namespace hearth {

struct SpeechModel::Loaded {
  explicit Loaded(speech::Whisper loaded) : whisper(std::move(loaded)) {}

  speech::Whisper whisper;
  speech::Scheduler scheduler{whisper};
};

SpeechModel SpeechModel::load(const std::string& name, const ModelOptions& options) {
  return SpeechModel(std::make_shared<Loaded>(api::load_whisper(name, options)));
}

Transcript SpeechModel::transcribe(std::span<const float> samples, const TranscribeOptions& options) const {
  media::AudioSamples audio(samples);
  return speech::transcribe(loaded_->scheduler, audio, options);
}

Transcript SpeechModel::transcribe_file(const std::filesystem::path& path, const TranscribeOptions& options) const {
  return speech::transcribe(loaded_->scheduler, *media::open_audio_file(path), options);
}

}  // namespace hearth
