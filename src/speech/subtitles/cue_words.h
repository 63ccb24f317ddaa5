#pragma once

#include <span>
#include <string>
#include <vector>

#include "hearth/transcript.h"

namespace hearth::speech {

/// What a subtitle never breaks: a word with its punctuation.
struct CueWord {
  std::string text;
  /// In characters, as a reader counts them.
  int length = 0;
  bool follows_space = false;
  double start = 0;
  double end = 0;
  /// Of a break after it, as break_cost() has it.
  double cost = 0;
};

/// The words of segments that share a language. A dictionary finds them in scripts without spaces. One that is longer
/// than `max_length` is cut.
std::vector<CueWord> cue_words(std::span<const Segment> segments, int max_length);

}  // namespace hearth::speech
