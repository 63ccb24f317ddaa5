#pragma once

#include <deque>
#include <vector>

#include "speech/language_tracker.h"
#include "speech/recording/chunk_hearer.h"

namespace hearth::speech {

/// Gives each passage of a recording its own language. A chunk is first heard in the language that the model detects
/// for it. That stands if the chunks around it bear it out; otherwise it is heard again, in parts if the language
/// changes within it.
class PassageLanguages {
 public:
  PassageLanguages(const ChunkHearer& hearer, std::span<const std::string_view> candidates)
      : hearer_(hearer), tracker_(candidates), unbiased_(tracker_.bias(0)) {}

  /// For a chunk's first hearing.
  std::vector<float> bias(const Chunk& chunk) const { return tracker_.bias(chunk.speech_frames()); }
  /// Takes the recording's next chunk, and the chunks after it that have been heard.
  std::vector<HeardChunk> settle(HeardChunk heard, const std::deque<HeardChunk>& later);

 private:
  bool may_be_mixed(const HeardChunk& heard, std::string_view language, std::string_view next) const;
  std::vector<LanguageEvidence> probe(std::span<const AudioChunk> phrases) const;
  HeardChunk hear_again(AudioChunk chunk, std::string_view language, std::span<const LanguageEvidence> evidence) const;

  const ChunkHearer& hearer_;
  LanguageTracker tracker_;
  std::vector<float> unbiased_;
  std::int64_t last_speech_end_ = 0;
  /// A chunk that the model doubts more than this may hold two languages. The bar rises when that proves wrong, as with
  /// an accent.
  float max_doubt_ = 0.03F;
  /// For this many more chunks, a change of language is recent enough to expect another.
  int watchful_chunks_ = 0;
};

}  // namespace hearth::speech
