#include "speech/whisper/segmentation.h"

#include <algorithm>

namespace hearth::speech {

Segmentation segment_tokens(std::span<const int> tokens, int frames, const SpecialTokens& special,
                            std::size_t settled) {
  const auto is_time = [&](std::size_t index) { return special.is_timestamp(tokens[index]); };
  const std::size_t count = tokens.size();
  Segmentation result{.frames_done = frames, .closed = count >= 2 && is_time(count - 1) && !is_time(count - 2)};

  std::vector<std::size_t> cuts;
  for (std::size_t index = 1; index < count; ++index) {
    if (is_time(index - 1) && is_time(index)) cuts.push_back(index);
  }
  // Without the timestamp rules a model may still write some, in any order.
  if (cuts.empty() || !is_time(0)) {
    const int last = count == 0 ? 0 : special.frame_of(std::ranges::max(tokens));
    result.pieces.push_back({{tokens.begin(), tokens.end()}, 0, last > 0 ? last : frames});
    return result;
  }

  if (result.closed) cuts.push_back(count);
  std::size_t first = 0;
  for (const std::size_t cut : cuts) {
    const auto piece = tokens.subspan(first, cut - first);
    result.pieces.push_back(
        {{piece.begin(), piece.end()}, special.frame_of(piece.front()), special.frame_of(piece.back())});
    first = cut;
  }
  if (first < settled) {
    result.pieces.push_back({{tokens.begin() + first, tokens.end()}, special.frame_of(tokens[first]), frames});
    return result;
  }
  // What follows the last cut is unfinished. The next window hears it again.
  if (!result.closed && result.pieces.back().end_frame > 0) result.frames_done = result.pieces.back().end_frame;
  return result;
}

}  // namespace hearth::speech
