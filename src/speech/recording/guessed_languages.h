#pragma once

#include <deque>
#include <string>
#include <vector>

#include "speech/recording/chunk_hearer.h"

namespace hearth::speech {

/// PassageLanguages for a model whose language is only guessed from its text. Given two languages in one chunk, such a
/// model leaves one out or garbles it. So a chunk with unheard speech, or near a change of language, is heard phrase by
/// phrase, and then again in runs of one language.
class GuessedLanguages {
 public:
  /// `offset` is the options'.
  GuessedLanguages(const ChunkHearer& hearer, double offset) : hearer_(hearer), offset_(offset) {}

  /// Takes the recording's next chunk, and the chunks after it that have been heard.
  std::vector<HeardChunk> settle(HeardChunk heard, const std::deque<HeardChunk>& later);

 private:
  bool skips_a_phrase(HeardChunk& heard, std::span<const AudioChunk> phrases) const;
  std::vector<HeardChunk> hear_in_runs(const AudioChunk& chunk, std::vector<AudioChunk> phrases) const;

  const ChunkHearer& hearer_;
  double offset_;
  std::string_view last_language_;
  /// For this many more chunks, a change of language is recent enough to expect another.
  int watchful_chunks_ = 0;
};

}  // namespace hearth::speech
