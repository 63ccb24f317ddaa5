#pragma once

#include <optional>

#include "hearth/transcribe_options.h"
#include "speech/whisper.h"

namespace hearth::speech {

/// Throws OptionError for a value that is out of range, or that this model cannot honour.
void check_options(const TranscribeOptions& options, const SpecialTokens& special, bool has_aligner);

/// An index into languages(), or nothing if the language is to be detected.
std::optional<int> chosen_language(const TranscribeOptions& options, const SpecialTokens& special);

}  // namespace hearth::speech
