#pragma once

#include <vector>

#include "formats/whisper_checkpoint.h"

namespace hearth::formats {

/// The heads that OpenAI lists for its model of this shape, else upper_half_heads().
std::vector<AlignmentHead> alignment_heads_by_shape(const WhisperConfig& config);

/// Every head of the upper half of the decoder: the choice where no list is known.
std::vector<AlignmentHead> upper_half_heads(const WhisperStack& decoder);

/// The heads for word times. They were measured for some of OpenAI's models, and serve any of the same shape. Other
/// models get their alignment heads.
std::vector<CharacterHead> character_heads(const WhisperConfig& config);

}  // namespace hearth::formats
