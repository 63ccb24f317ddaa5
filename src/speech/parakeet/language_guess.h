#pragma once

#include <optional>
#include <string_view>

namespace hearth::speech {

struct LanguageGuess {
  /// One of parakeet_v3_languages().
  std::string_view code;
  /// The language's share of the evidence, from 0.5 to 1. It is a heuristic, and not a calibrated probability.
  float probability = 0;
};

/// Judges a transcript by its script, its letters and its commonest words. Gives nothing unless one language is
/// likelier than all the others together, which a word or two seldom shows.
std::optional<LanguageGuess> guess_language(std::string_view text);

}  // namespace hearth::speech
