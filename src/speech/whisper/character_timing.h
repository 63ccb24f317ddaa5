#pragma once

#include "speech/whisper/token_timing.h"

namespace hearth::speech {

/// The boundaries of a TokenTiming, from feeding the text to the character aligner a character at a time. Attention
/// then moves from sound to sound, where with ordinary tokens it rests anywhere in a word (arXiv 2509.09987).
std::vector<double> time_by_characters(const Whisper& whisper, graph::Runner& aligner, graph::Context& context,
                                       std::span<const int> start_sequence, std::span<const int> text, int frames,
                                       const std::function<void()>& checkpoint);

}  // namespace hearth::speech
