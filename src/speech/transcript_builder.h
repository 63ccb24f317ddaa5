#pragma once

#include <cstdint>
#include <span>

#include "hearth/transcribe_options.h"
#include "speech/chunker.h"
#include "speech/whisper.h"
#include "speech/window_job.h"

namespace hearth::speech {

/// Turns the results of a recording's windows, in order, into its transcript.
class TranscriptBuilder {
 public:
  TranscriptBuilder(const Whisper& whisper, const TranscribeOptions& options, std::optional<int> language);

  /// Known from the start, or from the first window.
  std::optional<int> language() const { return language_; }
  /// The window holds `frames` of audio from `first_frame` on, counted from the offset. Returns the segments it adds,
  /// which are trimmed to the `speech` in them where that is known.
  std::span<const Segment> add(const WindowResult& result, std::int64_t first_frame, int frames,
                               std::span<const FrameRange> speech = {});
  /// Lets go of the segments so far, for a stream with no end.
  void forget_segments() { transcript_.segments.clear(); }
  Transcript finish(double duration) &&;

 private:
  const Whisper& whisper_;
  const TranscribeOptions& options_;
  std::optional<int> language_;
  Transcript transcript_;
  double last_end_ = options_.offset;
};

}  // namespace hearth::speech
