#include "media/levels.h"

#include <algorithm>
#include <cmath>

namespace hearth::media {

std::vector<float> levels_of(std::span<const float> samples) {
  constexpr float kPreEmphasis = 0.7F;
  std::vector<float> levels(samples.size() / kLevelSamples);
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const float* frame = &samples[index * kLevelSamples];
    float power = 0;
    for (int at = 1; at < kLevelSamples; ++at) {
      const float value = frame[at] - kPreEmphasis * frame[at - 1];
      power += value * value;
    }
    // This order of arguments turns a sample that is not a number into silence.
    levels[index] = std::min(std::max(kSilentLevel, 10 * std::log10(power / kLevelSamples)), 10.F);
  }
  return levels;
}

float percentile(std::span<const float> values, double share) {
  std::vector<float> sorted(values.begin(), values.end());
  const auto place = sorted.begin() + std::lround(share * static_cast<double>(sorted.size() - 1));
  std::ranges::nth_element(sorted, place);
  return *place;
}

std::size_t MeteredAudio::read(std::span<float> samples) {
  const std::size_t count = source_.read(samples);
  unmetered_.insert(unmetered_.end(), samples.begin(), samples.begin() + count);
  std::ranges::copy(levels_of(unmetered_), std::back_inserter(levels_));
  unmetered_.erase(unmetered_.begin(), unmetered_.end() - unmetered_.size() % kLevelSamples);
  return count;
}

}  // namespace hearth::media
