#pragma once

#include <span>
#include <string>
#include <vector>

#include "hearth/transcript.h"

namespace hearth::speech {

/// A letter with its accents, or all the parts of an emoji.
struct Character {
  std::string text;
  double start = 0;
  double end = 0;
  bool may_start_line = false;

  bool is_space() const { return text == " "; }
};

/// With single spaces, and none at either end. Within a word, each character gets equal time. Line breaks and other
/// control characters become spaces, since they would end a cue.
std::vector<Character> timed_characters(std::span<const Word> words);

}  // namespace hearth::speech
