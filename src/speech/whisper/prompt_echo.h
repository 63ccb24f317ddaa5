#pragma once

#include <string_view>

// Given unclear audio, Whisper often writes its prompt out again.

namespace hearth::speech {

/// Whether nearly all of the text's words are in the prompt.
bool echoes_prompt(std::string_view text, std::string_view prompt);

/// Whether two texts could be spellings of the same sounds.
bool sound_alike(std::string_view first, std::string_view second);

}  // namespace hearth::speech
