#include "speech/transcript_builder.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "speech/frames.h"
#include "speech/respelling.h"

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
    : options_(options), transcript_{.language = std::string(language), .translated = options.translate} {}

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
  respell(result.segments, steering_.names(), result.verdict);
  std::vector<Segment>& kept = transcript_.segments;
  const std::size_t before = kept.size();
  for (Segment& segment : result.segments) {
    if (segment.start == segment.end || trim(segment.text).empty()) continue;
    trim_to_speech(segment, speech, options_.offset);
    keep_in_order(segment, last_end_, seconds_of(seek_of(audio.end)));
    last_end_ = segment.end;
    if (steering_.commands() != nullptr && segment.match == Match::none) segment.match = Match::free_text;
    if (options_.on_segment) options_.on_segment(segment);
    kept.push_back(std::move(segment));
  }
  return std::span(kept).subspan(before);
}

Transcript TranscriptBuilder::finish(double duration) && {
  std::string text;
  for (const Segment& segment : transcript_.segments) text += segment.text;
  transcript_.text = trim(text);
  transcript_.duration = duration;
  if (steering_.commands() != nullptr)
    transcript_.match = transcript_.segments.size() == 1 ? transcript_.segments[0].match : Match::free_text;
  return std::move(transcript_);
}

}  // namespace hearth::speech
