#pragma once

#include <string_view>

#include "hearth/transcript.h"

// A model sees each chunk alone, and decides anew whether to write capitals and punctuation.

namespace hearth::speech {

/// Whether a text of a sentence or more has no punctuation, or only one case of letters.
bool lacks_style(std::string_view text);

/// Whether the text ends in a full stop or its kin, perhaps inside closing quotes or brackets.
bool ends_sentence(std::string_view text);

// Both leave a script without capitals alone.

void start_with_capital(Segment& segment);
/// Unless it ends in punctuation already.
void end_with_full_stop(Segment& segment);

}  // namespace hearth::speech
