#pragma once

#include "speech/traits.h"
#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

/// What a Whisper model with this vocabulary can do, whichever engine runs it.
RecognizerTraits whisper_traits(const SpecialTokens& special, bool times_words);

}  // namespace hearth::speech
