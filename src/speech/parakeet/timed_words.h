#pragma once

#include <span>
#include <string>
#include <vector>

#include "speech/timed_token.h"

namespace hearth::speech {

struct TimedWord {
  /// One space, and then the word with its punctuation.
  std::string text;
  std::span<const TimedToken> tokens;
  /// In encoder frames, from the first piece that is not punctuation to the last. At least one frame where there is
  /// room.
  int start = 0;
  int end = 0;
  /// The mean probability of those pieces.
  float probability = 0;
};

/// Every token goes to one word, unless none has any text. The words are in order and do not overlap.
std::vector<TimedWord> timed_words(std::span<const TimedToken> tokens, std::span<const std::string> pieces);

}  // namespace hearth::speech
