#pragma once

#include <span>
#include <vector>

#include "commands/parser.h"

namespace hearth::speech {

/// How far a sentence is from the free text, in folded symbols.
struct TextDifference {
  int edits = 0;
  /// The length of each word of the free text that the sentence drops or makes something unlike of, outside its slots.
  /// Such a word may be a name that the home lacks, or a "not".
  std::vector<int> ignored_words;
  /// A word of up to three symbols became another outside the slots, as "in" may become "on".
  bool changes_short_word = false;
};

TextDifference text_difference(std::span<const commands::Symbol> free, std::span<const commands::Symbol> sentence,
                               const commands::Parse& parse);

}  // namespace hearth::speech
