#pragma once

#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

/// Those of the multilingual models before large-v3.
inline const SpecialTokens kSpecial(51865);
inline const int kTime = kSpecial.first_timestamp;

}  // namespace hearth::speech
