#pragma once

#include <string>

#include "commands/parser.h"
#include "speech/guided_search.h"

namespace hearth::speech {

/// What the search made of a chunk, given some sentences.
struct Verdict {
  Match match = Match::none;
  /// For a command, and for a close call in which the text itself is one: how the text reads as a sentence.
  commands::Parse parse;
  /// In such a close call, the other sentence as it would be written.
  std::string rival;
};

struct CommandChoice {
  GuidedSearch::Hypothesis hypothesis;
  Verdict verdict;
};

/// Takes the sentence that the audio supports, and otherwise the free text. A miss is better than a wrong action, so
/// it never decides between two meanings that are close. `leniency` scales what a sentence may cost, for a
/// model that is less sure of itself than Parakeet.
CommandChoice choose_command(const GuidedSearch& search, float leniency = 1);

}  // namespace hearth::speech
