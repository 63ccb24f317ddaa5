#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "hearth/listener.h"
#include "speech/chunk_recognizer.h"
#include "speech/language_tracker.h"
#include "speech/speech_cutter.h"
#include "speech/transcript_builder.h"

namespace hearth::speech {

/// Transcribes audio as it arrives. Work on a chunk starts before the chunk is closed.
class LiveStream final : public AudioStream {
 public:
  LiveStream(ChunkRecognizer& recognizer, TranscribeOptions options, ListenOptions live);

  void push(std::span<const float> samples) override;
  void idle(double seconds) override;
  Transcript finish() override;

 private:
  struct Work {
    AudioChunk chunk;
    std::unique_ptr<PendingChunk> result;
  };

  Work start(AudioChunk chunk, std::span<const TimedToken> settled, const TranscribeOptions& options);
  void close(AudioChunk chunk);
  void collect_oldest();
  void look_ahead();
  void take_draft();
  void report_text(const std::string& chunk_text);

  ChunkRecognizer& recognizer_;
  TranscribeOptions options_;
  ListenOptions live_;
  std::string_view chosen_language_;
  LanguageTracker language_;
  TranscriptBuilder builder_;
  SpeechCutter cutter_;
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
