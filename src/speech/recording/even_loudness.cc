#include "speech/recording/even_loudness.h"

#include <algorithm>
#include <cmath>

#include "media/levels.h"
#include "speech/frames.h"

namespace hearth::speech {

void even_out_loudness(AudioChunk& chunk) {
  // In dB below the loudest stretch: what counts as far, where such speech is put, and the most that it is raised.
  constexpr float kFarBelow = 14;
  constexpr float kTarget = 4;
  constexpr float kMaxGain = 30;
  // A shorter stretch may be just an unstressed word.
  constexpr int kMinFrames = 100;
  constexpr int kRampSamples = 5 * kSamplesPerFrame;
  if (chunk.speech.size() < 2) return;

  const std::vector<float> levels = media::levels_of(chunk.samples);
  std::vector<std::pair<std::span<float>, float>> stretches;
  float loudest = media::kSilentLevel;
  for (const auto [start, end] : chunk.speech) {
    if (end - start < kMinFrames) continue;
    const std::size_t first = start - chunk.audio.start;
    stretches.emplace_back(std::span(chunk.samples).subspan(first * kSamplesPerFrame, (end - start) * kSamplesPerFrame),
                           media::percentile(std::span(levels).subspan(first, end - start), 0.9));
    loudest = std::max(loudest, stretches.back().second);
  }
  for (const auto& [samples, level] : stretches) {
    if (level > loudest - kFarBelow) continue;
    const float gain = std::pow(10.F, std::min(kMaxGain, loudest - kTarget - level) / 20);
    for (std::ptrdiff_t at = 0; at < std::ssize(samples); ++at) {
      const float ramp = std::min(1.F, static_cast<float>(std::min(at, std::ssize(samples) - at)) / kRampSamples);
      samples[at] = std::clamp(samples[at] * (1 + ramp * (gain - 1)), -1.F, 1.F);
    }
  }
}

}  // namespace hearth::speech
