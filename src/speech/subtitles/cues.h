#pragma once

#include <span>
#include <string>
#include <vector>

#include "hearth/transcript.h"

namespace hearth::speech {

struct CueLayout {
  /// Characters in a line, as a reader counts them. 0 keeps each segment on one line, and 1 gives a word to a line.
  int max_line_length = 0;
  int max_lines = 1;
  /// A word that is longer than a line overflows it instead of being cut.
  bool keep_words_whole = false;
  /// SRT and VTT ignore the rest, and get make_readable_cues().
  bool is_readable = false;
};

struct Cue {
  double start = 0;
  double end = 0;
  /// At least one. None is empty or holds a control character.
  std::vector<std::string> lines;
  std::string speaker;
};

/// Splits segments at their words' times. Within a word, or a segment without words, each character gets equal time.
std::vector<Cue> make_cues(std::span<const Segment> segments, const CueLayout& layout);

}  // namespace hearth::speech
