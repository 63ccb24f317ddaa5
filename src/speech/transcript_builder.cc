#include "speech/transcript_builder.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "speech/frames.h"
#include "speech/respelling.h"
#include "speech/word_pauses.h"

namespace hearth::speech {
namespace {

/// The model's times are guesses: they can pass the end of the audio, or reach back into the segment before.
void keep_in_order(Segment& segment, double earliest, double latest) {
  latest = std::max(earliest, latest);
  segment.start = std::clamp(segment.start, earliest, latest);
  segment.end = std::clamp(segment.end, segment.start, latest);
  earliest = segment.start;
  for (Word& word : segment.words) {
    word.start = std::clamp(word.start, earliest, segment.end);
    earliest = word.end = std::clamp(word.end, word.start, segment.end);
  }
}

/// A cue should not show during the silence around its words.
void trim_to_speech(Segment& segment, std::span<const FrameRange> speech, double offset) {
  std::optional<double> start;
  double end = 0;
  for (const FrameRange& range : speech) {
    if (offset + seconds_of(range.end) <= segment.start || offset + seconds_of(range.start) >= segment.end) continue;
    start = start.value_or(offset + seconds_of(range.start));
    end = offset + seconds_of(range.end);
  }
  if (!start) return;
  segment.start = std::max(segment.start, *start);
  segment.end = std::min(segment.end, end);
}

}  // namespace

TranscriptBuilder::TranscriptBuilder(const TranscribeOptions& options, std::string_view language)
    : options_(options),
      chosen_language_(language),
      transcript_{.language = std::string(language), .translated = options.translate} {}

std::int64_t TranscriptBuilder::seek_of(std::int64_t frame) const {
  return std::llround(options_.offset * kFramesPerSecond) + frame;
}

std::span<const Segment> TranscriptBuilder::add(ChunkResult result, FrameRange audio,
                                                std::span<const FrameRange> speech) {
  ++transcript_.windows;
  if (result.redone) ++transcript_.redone_windows;
  if (transcript_.language.empty() && !result.language.empty()) {
    transcript_.language = result.language;
    transcript_.language_probability = result.language_probability;
  }
  for (Segment& segment : result.segments) {
    segment.text = in_one_script(segment.text, result.language);
    for (std::size_t at = 0; Word& word : segment.words) {
      if (result.language == "zh" && at + word.text.size() <= segment.text.size())
        word.text = segment.text.substr(at, word.text.size());
      at += word.text.size();
    }
  }
  respell(result.segments, steering_.names(), result.verdict);
  std::vector<Segment>& kept = transcript_.segments;
  const std::size_t before = kept.size();
  for (Segment& segment : result.segments) {
    if (segment.start == segment.end || trim(segment.text).empty()) continue;
    segment.words.empty() ? trim_to_speech(segment, speech, options_.offset)
                          : trim_words_to_speech(segment, speech, options_.offset);
    keep_in_order(segment, last_end_, seconds_of(seek_of(audio.end)));
    last_end_ = segment.end;
    if (!chosen_language_.empty()) segment.language = chosen_language_;
    if (segment.language.empty()) segment.language = result.language.empty() ? last_language_ : result.language;
    last_language_ = segment.language;
    if (!segment.language.empty())
      languages_.try_emplace(segment.language, 0, result.language_probability).first->second.seconds +=
          segment.end - segment.start;
    if (steering_.commands() != nullptr && segment.match == Match::none) segment.match = Match::free_text;
    if (options_.on_segment) options_.on_segment(segment);
    kept.push_back(std::move(segment));
  }
  return std::span(kept).subspan(before);
}

std::string TranscriptBuilder::in_one_script(const std::string& text, std::string_view language) {
  const bool keeps_as_heard = options_.windowing == Windowing::full && !chinese_.is_decided();
  return language != "zh" || keeps_as_heard ? text : chinese_.convert(text);
}

Transcript TranscriptBuilder::finish(double duration) && {
  const auto most = std::ranges::max_element(languages_, {}, [](const auto& each) { return each.second.seconds; });
  if (most != languages_.end() && most->first != transcript_.language) {
    transcript_.language = most->first;
    transcript_.language_probability = most->second.probability;
  }
  std::string text;
  for (const Segment& segment : transcript_.segments) text += segment.text;
  transcript_.text = trim(text);
  transcript_.duration = duration;
  if (steering_.commands() != nullptr)
    transcript_.match = transcript_.segments.size() == 1 ? transcript_.segments[0].match : Match::free_text;
  return std::move(transcript_);
}

}  // namespace hearth::speech
