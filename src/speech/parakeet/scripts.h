#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "speech/guided_search.h"

// Parakeet cannot be told which language it hears, nor asked. A language that the caller names keeps the text in its
// script, and language_guess.h infers one from the text.

namespace hearth::speech {

enum class Script { latin, cyrillic, greek };

/// Nothing for what is not a letter of one of the three.
std::optional<Script> script_of_letter(char32_t letter);

/// The codes of the 25 languages of Parakeet v3, in alphabetical order.
std::span<const std::string_view> parakeet_v3_languages();

/// `language` is one of those codes.
Script script_of_language(std::string_view language);

/// Bans each piece that has a letter of another script than the language's. Digits and punctuation stay.
BannedTokens tokens_of_other_scripts(std::span<const std::string> pieces, std::string_view language);

}  // namespace hearth::speech
