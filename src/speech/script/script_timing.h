#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hearth/transcript.h"

namespace hearth::speech {

/// Words of a script that the audio lacks.
struct MissingPassage {
  /// From 1.
  int line = 0;
  std::string text;
  /// Where it would have come.
  double time = 0;
};

struct TimedScript {
  /// One for each line of which anything was said, with its words.
  std::vector<Segment> segments;
  std::vector<MissingPassage> missing;
  /// The share of the script's words that were heard as they are written.
  double agreement = 0;
};

/// Gives a script the times of the words that were heard. Where the two differ, as by a mishearing or a number in
/// digits, the script's words share the time of what was heard there. `script` is valid UTF-8.
TimedScript time_script(std::string_view script, std::span<const Segment> heard);

/// Gives a segment words that fit its text, after a person has corrected that text. No word is left out.
void retime_corrected(Segment& segment);

}  // namespace hearth::speech
