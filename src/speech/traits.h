#pragma once

#include <string_view>
#include <vector>

namespace hearth::speech {

/// The limits that hearth/transcribe_options.h documents for any model.
constexpr int kMaxBeams = 16;
constexpr int kMaxContextTokens = 223;

/// What a recognizer can do. check_options() refuses the rest. The strings have static storage.
struct RecognizerTraits {
  /// The model's family, its maker and the maker's page, for protocols that credit them.
  std::string_view family;
  std::string_view maker;
  std::string_view url;

  /// Codes from languages(). A recognizer with only one is always told that language.
  std::vector<std::string_view> languages;
  /// Ends the error for any other language. If it is empty, the error lists the codes.
  std::string_view language_advice;
  /// Whether it can name the language before it transcribes. Its results then have `language_logprobs`.
  bool detects_language = false;
  bool translates = false;
  bool takes_prompt = false;
  /// Whether it can sample at a temperature above 0.
  bool samples = false;
  bool times_words = false;
  bool searches_beams = false;
  /// Whether its search honours the options' names and commands.
  bool is_guided = true;
  /// Whether it can be held to a list of languages.
  bool chooses_among_languages = true;
  /// The language that a fine-tuned model was made for, if it says so. It applies where the options name none.
  std::string_view own_language;
};

}  // namespace hearth::speech
