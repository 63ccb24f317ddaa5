#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "hearth/listener.h"
#include "speech/chunker.h"
#include "speech/scheduler.h"
#include "speech/transcript_builder.h"
#include "speech/voice_detector.h"

namespace hearth::speech {

/// Finds the speech in a stream and has several chunks of it transcribed at once. It holds only the audio that it
/// may still need.
class SpeechStream {
 public:
  /// With `live` it also works on a chunk before that is closed.
  SpeechStream(Scheduler& scheduler, const graph::Program& vad, TranscribeOptions options, Scheduler::Priority priority,
               std::optional<ListenOptions> live);

  void push(std::span<const float> samples);
  Transcript finish();

  double seconds_done() const;
  /// Whether only the language was wanted, and is known.
  bool is_satisfied() const { return options_.detect_language_only && builder_.language(); }

 private:
  struct Work {
    Chunk chunk;
    std::vector<float> samples;
    PendingWindow window;
  };

  std::int64_t frames_received() const;
  std::vector<float> samples_of(FrameRange range) const;
  Work start(Chunk chunk, std::vector<float> samples, std::vector<int> prefix, const TranscribeOptions& options);
  void close(Chunk chunk);
  void collect_oldest();
  void look_ahead();
  void take_draft();
  void report_text(const std::string& chunk_text);

  Scheduler& scheduler_;
  const Whisper& whisper_;
  TranscribeOptions options_;
  Scheduler::Priority priority_;
  std::optional<ListenOptions> live_;
  std::vector<int> prompt_;
  TranscriptBuilder builder_;
  VoiceDetector detector_;
  Chunker chunker_;

  /// From the sample at `first_frame_` on.
  std::vector<float> samples_;
  std::int64_t first_frame_ = 0;
  /// Closed chunks, oldest first.
  std::deque<Work> closed_;

  // Work on the open chunk. A guess is its transcript, unless speech resumes. Drafts are heard during speech: the
  // tokens that two in a row agree on are settled, and every later result for the chunk starts with them.
  std::optional<Work> guess_;
  std::optional<Work> draft_;
  std::int64_t last_draft_end_ = 0;
  std::vector<int> last_draft_;
  std::vector<int> settled_;
  /// Bytes that on_text has had beyond the segments so far.
  std::size_t reported_ = 0;
};

}  // namespace hearth::speech
