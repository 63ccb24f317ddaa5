#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace hearth::speech {

/// In frames of 10 ms, from the start of the stream.
struct FrameRange {
  std::int64_t start = 0;
  std::int64_t end = 0;

  bool operator==(const FrameRange&) const = default;
};

/// Unbroken audio for one run of a recognizer: speech, the short pauses within it, and a little silence on both sides.
struct Chunk {
  FrameRange audio;
  /// Never empty.
  std::vector<FrameRange> speech;
  /// Steps at which the detector had no doubt. Noise that it takes for speech has few.
  int sure_steps = 0;
  /// From the first of those steps to the last.
  FrameRange sure;

  std::int64_t speech_frames() const {
    std::int64_t frames = 0;
    for (const FrameRange& range : speech) frames += range.end - range.start;
    return frames;
  }
  bool operator==(const Chunk&) const = default;
};

/// Cuts a stream into chunks at pauses, from the probability of speech at each step. It never looks ahead, so it
/// serves live audio too. Chunks never overlap, and never exceed kMaxChunkFrames.
class Chunker {
 public:
  /// A pause of `closing_pause` frames ends a chunk. As a chunk nears its maximum length, ever shorter pauses do.
  /// With `reaches_back`, a chunk also takes in sounds shortly before it that may have been speech. In noise the
  /// detector is late, and a command without its first words can be another.
  explicit Chunker(int closing_pause, bool reaches_back = false)
      : closing_pause_(closing_pause), reaches_back_(reaches_back) {}

  /// Returns the chunk that this step closes, if any.
  std::optional<Chunk> push(float probability);
  /// Closes the open chunk now, if there is one.
  std::optional<Chunk> close();
  /// The open chunk, as it would be if the stream ended now.
  std::optional<Chunk> open_chunk() const;
  /// Whether the open chunk has had all of the silence after it, so that only more speech can change it.
  bool is_paused() const;
  /// No later chunk starts before this.
  std::int64_t first_needed_frame() const;

 private:
  std::int64_t now() const;
  std::int64_t pause_needed() const;
  std::int64_t start_for_speech_at(std::int64_t frame) const;

  int closing_pause_;
  bool reaches_back_;
  std::int64_t steps_ = 0;
  std::int64_t last_chunk_end_ = 0;
  /// Where the present run of possible speech began, and how many of its steps were likely speech.
  std::int64_t run_start_ = 0;
  int likely_steps_ = 0;
  /// Of the open chunk, with those of the run that may open it.
  int sure_steps_ = 0;
  FrameRange sure_;
  /// The sounds before the open chunk that may have been speech, with no long gap between them.
  FrameRange faint_{0, std::numeric_limits<int>::min()};
  std::vector<FrameRange> speech_;
};

}  // namespace hearth::speech
