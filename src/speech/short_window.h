#pragma once

#include <vector>

#include "speech/special_tokens.h"

namespace hearth::speech {

/// The encoder rows that stand in for a whole window when only its start holds audio.
///
/// Whisper was trained with the padding there, and spends much of its attention on it. With the padding merely cut
/// off it mishears and loops. So a sample of the padding stays, at its true positions, and each of those rows counts
/// in attention for the rows that it replaces.
struct ShortWindow {
  std::vector<int> positions;
  std::vector<float> log_counts;

  /// Mel frames that give this many rows.
  int frames() const { return static_cast<int>(positions.size()) * SpecialTokens::kFramesPerTimestamp; }
};

/// Empty if the audio leaves too little padding to thin.
ShortWindow shorten_window(int audio_frames);

/// More tokens than this in so much audio are taken for a loop.
int most_tokens_in(int audio_frames);

}  // namespace hearth::speech
