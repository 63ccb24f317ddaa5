#include "speech/short_window.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "speech/whisper.h"

namespace hearth::speech {
namespace {

constexpr int kWindowRows = kWindowFrames / SpecialTokens::kFramesPerTimestamp;

// docs/performance.md has the measurements behind these. Rows are 20 ms.
constexpr int kMargin = 16;
constexpr int kStride = 16;

}  // namespace

ShortWindow shorten_window(int audio_frames) {
  const int dense = ceil_div(audio_frames, SpecialTokens::kFramesPerTimestamp) + kMargin;
  const int sampled = (kWindowRows - dense) / kStride;
  if (sampled <= 0) return {};
  ShortWindow window;
  window.positions.resize(dense);
  std::iota(window.positions.begin(), window.positions.end(), 0);
  for (int left = sampled; left > 0; --left) window.positions.push_back(kWindowRows - left * kStride + kStride / 2 - 1);
  window.log_counts.resize(dense, 0);
  window.log_counts.resize(dense + sampled, std::log(static_cast<float>(kStride)));
  return window;
}

int most_tokens_in(int audio_frames) {
  // Fast speech in a script that takes several tokens to a letter reaches about 15 a second.
  constexpr int kPerSecond = 16;
  constexpr int kSpare = 16;
  return std::min(kMaxNewTokens, kSpare + audio_frames * kPerSecond / kFramesPerSecond);
}

}  // namespace hearth::speech
