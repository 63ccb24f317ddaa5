#pragma once

#include "serve/transcription.h"

namespace hearth::serve {

/// Live speech from a client.
class Utterance {
 public:
  /// The pieces that go to `on_text` add up to the transcript's text.
  Utterance(Core& core, const Model& model, TranscribeOptions options, RequestRecord& record,
            std::function<void(const std::string&)> on_text);
  Utterance(const Utterance&) = delete;

  void push(std::span<const float> samples);
  Transcript finish();

 private:
  Transcription transcription_;
  std::unique_ptr<speech::AudioStream> stream_;
  std::uint64_t samples_ = 0;
};

/// Passes text on without the space that the model puts before its first word.
std::function<void(const std::string&)> without_leading_space(std::function<void(const std::string&)> on_text);

}  // namespace hearth::serve
