#include "hearth/speech_model.h"

#include "api/load_whisper.h"
#include "api/speech_engine.h"
#include "media/audio_file.h"
#include "speech/speech_stream.h"
#include "speech/transcribe.h"

namespace hearth {

struct SpeechModel::Loaded : api::SpeechEngine {
  using SpeechEngine::SpeechEngine;
};

struct Listener::State {
  std::shared_ptr<void> model;
  speech::SpeechStream stream;
};

Listener::Listener(std::unique_ptr<State> state) : state_(std::move(state)) {}
Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

void Listener::push(std::span<const float> samples) { state().stream.push(samples); }

Transcript Listener::finish() {
  speech::SpeechStream& stream = state().stream;
  const auto spent = std::move(state_);
  return stream.finish();
}

Listener::State& Listener::state() {
  if (!state_) throw Error("this listener has finished");
  return *state_;
}

SpeechModel SpeechModel::load(const std::string& name, const ModelOptions& options) {
  return SpeechModel(std::make_shared<Loaded>(api::load_whisper(name, options)));
}

Transcript SpeechModel::transcribe(std::span<const float> samples, const TranscribeOptions& options) const {
  media::AudioSamples audio(samples);
  return speech::transcribe(loaded_->scheduler, api::voice_activity_model(), audio, options);
}

Transcript SpeechModel::transcribe_file(const std::filesystem::path& path, const TranscribeOptions& options) const {
  return speech::transcribe(loaded_->scheduler, api::voice_activity_model(), *media::open_audio_file(path), options);
}

Listener SpeechModel::listen(const TranscribeOptions& options, const ListenOptions& live) const {
  if (options.windowing != Windowing::speech || options.offset != 0 || options.duration != 0) {
    throw OptionError("live audio is always cut at pauses, and has no offset or duration");
  }
  return Listener(std::unique_ptr<Listener::State>(new Listener::State{
      loaded_, {loaded_->scheduler, api::voice_activity_model(), options, speech::Scheduler::Priority::urgent, live}}));
}

}  // namespace hearth
