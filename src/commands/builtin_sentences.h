#pragma once

#include <optional>
#include <span>
#include <string>

#include "commands/sentences.h"

// Home Assistant's own sentences, which the build takes from the home-assistant-intents package.

namespace hearth::commands {

/// Home Assistant's tags, such as "en", "nb" and "pt-BR".
std::span<const std::string> builtin_languages();

/// Nothing for any other tag.
std::optional<Sentences> builtin_sentences(const std::string& language);

}  // namespace hearth::commands
