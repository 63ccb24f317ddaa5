#include "speech/recording/copy_editor.h"

#include <algorithm>
#include <cmath>

#include "speech/frames.h"
#include "speech/recording/written_style.h"
#include "speech/whisper/prompt_echo.h"

namespace hearth::speech {

void CopyEditor::edit(HeardChunk& heard, const HeardChunk* next) {
  // A command's spelling is its template's, and a single chunk has nothing to agree with.
  if (options_.commands || heard.segments().empty() || (last_text_.empty() && next == nullptr)) return;
  // A prompt is the user's own choice of style.
  if (options_.prompt.empty()) {
    restyle(heard, next);
    mend_seams(heard, next);
  }
  // German gives every noun a capital.
  if (const std::string_view written = options_.translate ? "en" : heard.language();
      written != "de" && written != "lb") {
    for (Segment* segment : heard.segments()) {
      names_.respell(*segment,
                     [&](const Segment& each, const std::string& name) { return bears_out(heard, each, name); });
    }
  }
  last_text_ = heard.text();
  last_language_ = heard.language();
}

/// Whisper writes as its prompt is written.
void CopyEditor::restyle(HeardChunk& heard, const HeardChunk* next) const {
  if (!takes_prompt_ || !lacks_style(heard.text())) return;
  const std::string_view language = heard.language();
  std::string example = last_language_ == language ? last_text_ : "";
  if (example.empty() && next != nullptr && next->language() == language) example = next->text();
  if (example.empty() || lacks_style(example)) return;
  HeardChunk again = hearer_.hear(heard.chunk, {.language = language, .prompt = example});
  if (!lacks_style(again.text()) && sound_alike(heard.text(), again.text())) {
    again.results[0].language_probability = heard.results[0].language_probability;
    std::swap(heard.results, again.results);
  }
  heard.discarded_windows += static_cast<int>(again.results.size());
}

void CopyEditor::mend_seams(HeardChunk& heard, const HeardChunk* next) const {
  constexpr int kPauseBetweenSentences = 2 * kFramesPerSecond;
  const std::vector<Segment*> segments = heard.segments();
  if (last_text_.empty() || ends_sentence(last_text_)) start_with_capital(*segments.front());
  if (next == nullptr || next->chunk.speech.front().start - heard.chunk.speech.back().end >= kPauseBetweenSentences)
    end_with_full_stop(*segments.back());
}

/// Hears the segment again with the name favoured. The search then writes it only if the sounds allow it.
bool CopyEditor::bears_out(HeardChunk& heard, const Segment& segment, const std::string& name) const {
  constexpr int kMargin = 20;
  const FrameRange whole = heard.chunk.audio;
  const auto frame_of = [&](double time, int margin) {
    return std::clamp<std::int64_t>(std::llround((time - options_.offset) * kFramesPerSecond) + margin, whole.start,
                                    whole.end);
  };
  AudioChunk part =
      heard.chunk.part({frame_of(segment.start, -kMargin), frame_of(std::max(segment.start, segment.end), kMargin)});
  if (part.speech.empty() || part.samples.empty()) return false;
  const HeardChunk again = hearer_.hear(std::move(part), {.language = heard.language(), .names = {name}});
  heard.discarded_windows += static_cast<int>(again.results.size());
  const auto folded = [](std::string_view text) { return commands::codes_of(commands::fold(text)); };
  return folded(again.text()).find(folded(name)) != std::u32string::npos;
}

}  // namespace hearth::speech
