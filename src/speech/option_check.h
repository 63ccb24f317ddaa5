#pragma once

#include <string_view>

#include "hearth/transcribe_options.h"
#include "speech/traits.h"

namespace hearth::speech {

/// Throws OptionError for a value that is out of range, or that a recognizer with these traits cannot honour.
void check_options(const TranscribeOptions& options, const RecognizerTraits& traits);

/// Throws OptionError for options that mean something only for a file.
void refuse_file_options(const TranscribeOptions& options);

/// The codes of the languages that the options list, or else the recognizer's own. None if any will do.
std::vector<std::string_view> candidate_languages(const TranscribeOptions& options, const RecognizerTraits& traits);
/// The only candidate. Otherwise empty.
std::string_view chosen_language(const TranscribeOptions& options, const RecognizerTraits& traits);

/// Says which of the options had no effect on speech in this language, which may be empty, and why.
std::vector<std::string> unused_options(const TranscribeOptions& options, std::string_view language);

}  // namespace hearth::speech
