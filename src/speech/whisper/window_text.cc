#include "speech/whisper/window_text.h"

#include <algorithm>

#include "speech/languages.h"
#include "speech/whisper/words.h"
#include "speech/word_pauses.h"

namespace hearth::speech {
namespace {

/// Whisper's inventions have a high probability of no speech, or a middling one and unlikely tokens.
float doubt_about(const WindowResult& window) {
  return 20 * std::max(window.no_speech_prob - 0.6F, window.no_speech_prob - window.avg_logprob - 1.25F);
}

}  // namespace

ChunkResult window_text(const Whisper& whisper, const WindowResult& window, std::int64_t seek, double previous_end,
                        bool translated, std::span<const float> levels) {
  const auto& pieces = window.segmentation.pieces;
  ChunkResult result{
      .language = languages()[window.language].code,
      .language_probability = window.language_probability,
      .language_logprobs = window.language_logprobs,
      .redone = window.redone_in_full,
      .doubt = doubt_about(window),
      .verdict = window.verdict,
      .stopped_at = pieces.empty() || window.verdict.match == Match::command ? 0 : pieces.back().end_frame,
      .claims_done = window.segmentation.closed,
      .repeats = window.repeats};
  for (std::size_t index = 0; index < window.tokens.size(); ++index)
    result.tokens.push_back({.id = window.tokens[index], .logprob = window.logprobs[index]});
  for (const auto& [tokens, start_frame, end_frame] : pieces) {
    result.segments.push_back({.text = whisper.text_of(tokens),
                               .start = seconds_of(seek + start_frame),
                               .end = seconds_of(seek + end_frame),
                               .tokens = tokens,
                               .seek = seek,
                               .temperature = window.temperature,
                               .avg_logprob = window.avg_logprob,
                               .compression_ratio = window.compression_ratio,
                               .no_speech_prob = window.no_speech_prob});
  }
  if (!window.timing.boundaries.empty()) {
    const std::string_view written = translated ? "en" : result.language;
    add_words(whisper, window.timing, {written, seconds_of(seek), previous_end}, result.segments);
    if (!window.timing.is_reference) give_pauses_back(result.segments, levels, seconds_of(seek));
  }
  return result;
}

}  // namespace hearth::speech
