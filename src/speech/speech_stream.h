#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "hearth/listener.h"
#include "speech/chunk_recognizer.h"
#include "speech/chunker.h"
#include "speech/transcript_builder.h"
#include "speech/voice_detector.h"

namespace hearth::speech {

/// Finds the speech in a stream and has several chunks of it transcribed at once. It holds only the audio that it
/// may still need.
class SpeechStream final : public AudioStream {
 public:
  /// With `live`, work on a chunk starts before the chunk is closed.
  SpeechStream(ChunkRecognizer& recognizer, TranscribeOptions options, WorkClass work_class,
               std::optional<ListenOptions> live);

  void push(std::span<const float> samples) override;
  Transcript finish() override;

  double seconds_done() const;
  /// Whether only the language was wanted, and is known.
  bool is_satisfied() const { return options_.detect_language_only && !builder_.language().empty(); }

 private:
  struct Work {
    Chunk chunk;
    std::vector<float> samples;
    std::unique_ptr<PendingChunk> result;
  };

  std::int64_t frames_received() const;
  std::vector<float> samples_of(FrameRange range) const;
  bool awaits_language() const;
  std::vector<float> detect_speech(std::span<const float> samples);
  Work start(Chunk chunk, std::vector<float> samples, std::span<const TimedToken> settled,
             const TranscribeOptions& options);
  void close(Chunk chunk);
  void collect_oldest();
  void look_ahead();
  void take_draft();
  void report_text(const std::string& chunk_text);

  ChunkRecognizer& recognizer_;
  TranscribeOptions options_;
  WorkClass work_class_;
  std::optional<ListenOptions> live_;
  std::string_view chosen_language_;
  TranscriptBuilder builder_;
  VoiceDetector detector_;
  Chunker chunker_;

  /// From the sample at `first_frame_` on.
  std::vector<float> samples_;
  std::int64_t first_frame_ = 0;
  /// Closed chunks, oldest first.
  std::deque<Work> closed_;

  // Work on the open chunk. A guess starts at a pause, and becomes the chunk's result unless speech resumes. Drafts run
  // during speech: the tokens that two in a row agree on are settled, and every later result starts with them.
  std::optional<Work> guess_;
  std::optional<Work> draft_;
  std::int64_t last_draft_end_ = 0;
  std::vector<TimedToken> last_draft_;
  std::vector<TimedToken> settled_;
  /// Bytes of settled text that on_text has had, and that no finished segment covers yet.
  std::size_t reported_ = 0;
};

}  // namespace hearth::speech
