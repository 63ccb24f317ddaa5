#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/program.h"
#include "speech/whisper/whisper.h"

namespace hearth::speech {

struct TokenTiming {
  /// Seconds into the window at which each token starts, and then at which the last one ends.
  std::vector<double> boundaries;
  std::vector<float> probabilities;
  /// It comes from time_tokens(), whose boundaries need openai-whisper's corrections.
  bool is_reference = false;
};

/// As openai-whisper does. Feeds a window's text to the aligner, whose `context` still holds the window. `frames` of it
/// are audio.
TokenTiming time_tokens(const Whisper& whisper, graph::Runner& aligner, graph::Context& context,
                        std::span<const int> start_sequence, std::span<const int> text, int frames,
                        const std::function<void()>& checkpoint);

}  // namespace hearth::speech
