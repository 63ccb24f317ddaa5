#pragma once

#include <span>
#include <string>
#include <vector>

#include "hearth/transcript.h"
#include "speech/timed_token.h"

namespace hearth::speech {

struct ClipSegmentOptions {
  /// Where the clip starts in the recording, and its length, in seconds. No time lies outside the clip.
  double start = 0;
  double duration = 0;
  bool word_timestamps = false;
  /// Without these, the clip is one segment.
  bool segment_timestamps = true;
};

/// Cuts one clip's tokens into segments: at the ends of sentences, at long pauses, and where a sentence is too long
/// for a subtitle. Times are in order and never overlap. Each segment's text is that of its words, which each have a
/// space in front. Tokens without any text give no segment.
std::vector<Segment> parakeet_segments(std::span<const TimedToken> tokens, std::span<const std::string> pieces,
                                       const ClipSegmentOptions& options);

}  // namespace hearth::speech
