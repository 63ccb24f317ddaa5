#pragma once

#include <vector>

#include "formats/whisper_checkpoint.h"

namespace hearth::formats {

/// The heads that OpenAI lists for its model of this shape, else upper_half_heads().
std::vector<AlignmentHead> alignment_heads_by_shape(const WhisperConfig& config);

/// Every head of the upper half of the decoder: the choice where no list is known.
std::vector<AlignmentHead> upper_half_heads(const WhisperStack& decoder);

}  // namespace hearth::formats
