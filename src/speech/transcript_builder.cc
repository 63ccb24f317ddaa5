#include "speech/transcript_builder.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "speech/languages.h"
#include "speech/words.h"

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

TranscriptBuilder::TranscriptBuilder(const Whisper& whisper, const TranscribeOptions& options,
                                     std::optional<int> language)
    : whisper_(whisper), options_(options), language_(language), transcript_{.translated = options.translate} {}

std::span<const Segment> TranscriptBuilder::add(const WindowResult& result, std::int64_t first_frame, int frames,
                                                std::span<const FrameRange> speech) {
  ++transcript_.windows;
  if (result.redone_in_full) ++transcript_.redone_windows;
  if (!language_) {
    language_ = result.language;
    transcript_.language_probability = result.language_probability;
  }
  const std::int64_t seek = std::llround(options_.offset * kFramesPerSecond) + first_frame;
  std::vector<Segment> segments;
  segments.reserve(result.segmentation.pieces.size());
  for (const auto& [tokens, start_frame, end_frame] : result.segmentation.pieces) {
    segments.push_back({.text = whisper_.text_of(tokens),
                        .start = seconds_of(seek + start_frame),
                        .end = seconds_of(seek + end_frame),
                        .tokens = tokens,
                        .seek = seek,
                        .temperature = result.temperature,
                        .avg_logprob = result.avg_logprob,
                        .compression_ratio = result.compression_ratio,
                        .no_speech_prob = result.no_speech_prob});
  }

  std::vector<Segment>& kept = transcript_.segments;
  if (!result.timing.boundaries.empty()) {
    const std::string_view written = options_.translate ? "en" : languages()[result.language].code;
    add_words(whisper_, result.timing, {written, seconds_of(seek), last_end_}, segments);
  }
  const std::size_t before = kept.size();
  for (Segment& segment : segments) {
    if (segment.start == segment.end || trim(segment.text).empty()) continue;
    trim_to_speech(segment, speech, options_.offset);
    keep_in_order(segment, last_end_, seconds_of(seek + frames));
    last_end_ = segment.end;
    if (options_.on_segment) options_.on_segment(segment);
    kept.push_back(std::move(segment));
  }
  return std::span(kept).subspan(before);
}

Transcript TranscriptBuilder::finish(double duration) && {
  std::string text;
  for (const Segment& segment : transcript_.segments) text += segment.text;
  transcript_.text = trim(text);
  if (language_) transcript_.language = languages()[*language_].code;
  transcript_.duration = duration;
  return std::move(transcript_);
}

}  // namespace hearth::speech
