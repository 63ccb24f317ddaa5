#pragma once

#include <span>

#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

/// Whisper's rules for which token may come next.
struct LogitFilter {
  SpecialTokens special;
  std::span<const int> suppressed;
  bool timestamps = true;

  /// Sets the logits of tokens that may not follow `sampled` to -infinity.
  void apply(std::span<const int> sampled, std::span<float> logits) const;
};

}  // namespace hearth::speech
