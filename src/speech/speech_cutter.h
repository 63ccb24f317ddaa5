#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/arbiter.h"
#include "speech/chunker.h"
#include "speech/masked_speech.h"
#include "speech/voice_detector.h"

namespace hearth::speech {

struct AudioChunk : Chunk {
  std::vector<float> samples;

  /// The part within `range`, which must hold some of the speech.
  AudioChunk part(FrameRange range) const;
  /// The parts between pauses that may end a sentence. One with fewer frames of speech than this stays with a
  /// neighbour.
  std::vector<AudioChunk> phrases(int min_speech) const;
};

/// Finds the speech in a stream, and cuts it into chunks. It holds only the audio that it may still need.
class SpeechCutter {
 public:
  /// With `looks_ahead`, it also finds masked speech, and gives each chunk some seconds later.
  SpeechCutter(const graph::Program& vad, Chunker chunker, WorkClass work_class, bool looks_ahead);

  /// The chunks that these samples close.
  std::vector<AudioChunk> push(std::span<const float> samples);
  /// Closes the open chunk, and any that looking ahead has held back. Without that, more samples may follow.
  std::vector<AudioChunk> flush();

  const Chunker& chunker() const { return chunker_; }
  /// For the chunker's open chunk.
  AudioChunk with_samples(Chunk chunk) const;
  /// The audio that no later chunk will reach back into, and all that was pushed.
  double seconds_passed() const;
  double seconds_received() const;

 private:
  std::vector<float> detect_speech(std::span<const float> samples);
  std::vector<AudioChunk> cut(std::span<const float> probabilities);

  WorkClass work_class_;
  VoiceDetector detector_;
  std::optional<MaskedSpeech> masked_;
  Chunker chunker_;
  /// From the sample at `first_frame_` on.
  std::vector<float> samples_;
  std::int64_t first_frame_ = 0;
};

}  // namespace hearth::speech
