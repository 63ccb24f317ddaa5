#include "serve/utterance.h"

#include "media/audio_source.h"

namespace hearth::serve {

Utterance::Utterance(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record,
                     std::function<void(const std::string&)> on_text)
    : transcription_(core, model, std::move(options), record), on_text_(without_leading_space(std::move(on_text))) {
  if (transcription_.managed() != nullptr) {
    recording_.emplace();
  } else {
    stream_.emplace(transcription_.scheduler(), api::voice_activity_model(), transcription_.options(),
                    speech::Scheduler::Priority::urgent, ListenOptions{on_text_});
  }
}

void Utterance::push(std::span<const float> samples) {
  transcription_.check_length(static_cast<double>(samples_ += samples.size()) / media::kSampleRate);
  stream_ ? stream_->push(samples) : recording_->append(samples);
}

Transcript Utterance::finish() {
  return transcription_.finish([this] {
    if (stream_) return stream_->finish();
    Transcript transcript = transcription_.managed()->transcribe(*recording_, transcription_.options());
    on_text_(transcript.text);
    return transcript;
  });
}

std::function<void(const std::string&)> without_leading_space(std::function<void(const std::string&)> on_text) {
  return [on_text = std::move(on_text), begun = false](const std::string& text) mutable {
    const std::size_t start = begun ? 0 : text.find_first_not_of(' ');
    if (start >= text.size()) return;
    begun = true;
    on_text(text.substr(start));
  };
}

}  // namespace hearth::serve
