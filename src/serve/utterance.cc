#include "serve/utterance.h"

#include "media/audio_source.h"

namespace hearth::serve {

Utterance::Utterance(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record,
                     std::function<void(const std::string&)> on_text)
    : transcription_(core, model, std::move(options), record),
      stream_(
          transcription_.recognizer().listen(transcription_.options(), {without_leading_space(std::move(on_text))})) {}

void Utterance::push(std::span<const float> samples) {
  transcription_.check_length(static_cast<double>(samples_ += samples.size()) / media::kSampleRate);
  stream_->push(samples);
}

Transcript Utterance::finish() {
  return transcription_.finish([this] { return stream_->finish(); });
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
