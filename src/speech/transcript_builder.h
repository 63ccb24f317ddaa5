#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "hearth/transcribe_options.h"
#include "speech/chinese_script.h"
#include "speech/chunk_result.h"
#include "speech/chunker.h"

namespace hearth::speech {

/// Turns the results of a recording's chunks, in order, into its transcript. Frames count from the options' offset.
class TranscriptBuilder {
 public:
  /// `language` is a code, or empty to take the first that a result has.
  TranscriptBuilder(const TranscribeOptions& options, std::string_view language);

  /// That of the first speech. Empty until it is known.
  const std::string& language() const { return transcript_.language; }
  const Steering& steering() const { return steering_; }
  /// The time at which the last segment ends.
  double end() const { return last_end_; }
  /// The same frame, counted from the start of the recording.
  std::int64_t seek_of(std::int64_t frame) const;

  /// Returns the segments that it keeps, which are trimmed to the `speech` in them where that is known.
  std::span<const Segment> add(ChunkResult result, FrameRange audio, std::span<const FrameRange> speech = {});
  /// Text of this spoken language as add() will write it.
  std::string in_one_script(const std::string& text, std::string_view language);
  /// Lets go of the segments so far, for a stream with no end.
  void forget_segments() { transcript_.segments.clear(); }
  Transcript finish(double duration) &&;

 private:
  const TranscribeOptions& options_;
  std::string chosen_language_;
  Steering steering_{options_};
  ChineseScript chinese_{options_.language};
  Transcript transcript_;
  struct Share {
    double seconds = 0;
    /// Of the first chunk in the language.
    float probability = 1;
  };
  std::map<std::string, Share> languages_;
  std::string last_language_;
  double last_end_ = options_.offset;
};

}  // namespace hearth::speech
