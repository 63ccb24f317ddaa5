#pragma once

#include "formats/whisper_checkpoint.h"
#include "speech/traits.h"

namespace hearth::speech {

RecognizerTraits whisper_traits(const formats::WhisperConfig& config, bool times_words);

}  // namespace hearth::speech
