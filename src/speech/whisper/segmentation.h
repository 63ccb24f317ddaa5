#pragma once

#include <span>
#include <vector>

#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

/// A window's tokens, cut at their timestamps. Frames count from the start of the window.
struct Segmentation {
  struct Piece {
    std::vector<int> tokens;
    int start_frame = 0;
    int end_frame = 0;
  };
  std::vector<Piece> pieces;
  /// Where the next window starts. Always above 0.
  int frames_done = 0;
  /// The model closed its last segment and stopped, which says that no speech follows in this window.
  bool closed = false;
};

/// `frames` is how much of the window holds audio. The first `settled` tokens were shown already, so their segment is
/// kept even if it is unfinished.
Segmentation segment_tokens(std::span<const int> tokens, int frames, const SpecialTokens& special,
                            std::size_t settled = 0);

}  // namespace hearth::speech
