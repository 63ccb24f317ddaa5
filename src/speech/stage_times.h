#pragma once

#include <string>
#include <vector>

#include "speech/whisper.h"

namespace hearth::speech {

struct StageTime {
  std::string name;
  /// The median of the repeats, after one that warms up.
  double milliseconds = 0;
};

struct StageSettings {
  int repeats = 5;
  /// Steps that the time per token is the mean of.
  int tokens = 64;
};

/// Times each stage on noise and forced tokens, so that the work depends on the model's shape alone.
std::vector<StageTime> time_stages(const Whisper& whisper, const StageSettings& settings);

}  // namespace hearth::speech
