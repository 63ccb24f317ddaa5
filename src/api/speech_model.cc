#include "hearth/speech_model.h"

#include "api/speech_engine.h"
#include "speech/option_check.h"
#include "speech/recording/file_transcription.h"

namespace hearth {

struct SpeechModel::Loaded {
  std::unique_ptr<speech::Recognizer> recognizer;
};

struct Listener::State {
  std::shared_ptr<void> model;
  std::unique_ptr<speech::AudioStream> stream;
};

Listener::Listener(std::unique_ptr<State> state) : state_(std::move(state)) {}
Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

void Listener::push(std::span<const float> samples) { state().stream->push(samples); }

Transcript Listener::finish() {
  speech::AudioStream& stream = *state().stream;
  const auto spent = std::move(state_);
  return stream.finish();
}

Listener::State& Listener::state() {
  if (!state_) throw Error("this listener has finished");
  return *state_;
}

SpeechModel SpeechModel::load(const std::string& name, const ModelOptions& options) {
  return SpeechModel(std::make_shared<Loaded>(api::load_recognizer(name, options)));
}

Transcript SpeechModel::transcribe(std::span<const float> samples, const TranscribeOptions& options) const {
  speech::refuse_file_options(options);
  media::AudioSamples audio(samples);
  return loaded_->recognizer->transcribe(audio, options, WorkClass::interactive);
}

Transcript SpeechModel::transcribe_file(const std::filesystem::path& path, const TranscribeOptions& options) const {
  media::AudioFile file(path);
  return speech::transcribe_file(*loaded_->recognizer, file, options, WorkClass::interactive);
}

Listener SpeechModel::listen(const TranscribeOptions& options, const ListenOptions& live) const {
  return Listener(std::make_unique<Listener::State>(loaded_, loaded_->recognizer->listen(options, live)));
}

}  // namespace hearth
