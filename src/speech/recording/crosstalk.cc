#include "speech/recording/crosstalk.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "media/levels.h"

namespace hearth::speech {
namespace {

/// Levels are compared over 0.1 s, which hides the sound's way from one microphone to the other.
constexpr std::size_t kCompareReach = 5;
/// A room echoes for this many frames.
constexpr std::size_t kEchoFrames = 15;
/// An own sound keeps this many frames on both sides, for the soft ends of its word.
constexpr std::size_t kHoldFrames = 25;
/// dB above the expected leak.
constexpr float kLeakMargin = 9;

/// The highest level from `before` frames back to `after` frames on. Past its end, audio is silent.
float peak_around(std::span<const float> levels, std::size_t frame, std::size_t before, std::size_t after) {
  float peak = media::kSilentLevel;
  for (std::size_t at = frame - std::min(frame, before); at < std::min(levels.size(), frame + after + 1); ++at)
    peak = std::max(peak, levels[at]);
  return peak;
}

/// `listener` less `talker` in dB, at each moment at which `talker` is near its loudest.
std::vector<float> differences_while_loud(std::span<const float> talker, std::span<const float> listener) {
  std::vector<float> differences;
  if (talker.empty()) return differences;
  const float loud = std::max(media::percentile(talker, 0.995) - 15, media::kSilentLevel + 10);
  for (std::size_t frame = 0; frame < talker.size(); frame += kCompareReach) {
    const float level = peak_around(talker, frame, kCompareReach, kCompareReach);
    if (level > loud) differences.push_back(peak_around(listener, frame, kCompareReach, kCompareReach) - level);
  }
  return differences;
}

/// How loud `talker` is in `listener`'s microphone, in dB. The lowest differences are from when the listener is silent.
float leak_between(std::span<const float> talker, std::span<const float> listener) {
  const std::vector<float> differences = differences_while_loud(talker, listener);
  return differences.empty() ? media::kSilentLevel : media::percentile(differences, 0.1);
}

}  // namespace

bool is_same_sound(std::span<const float> first, std::span<const float> second) {
  constexpr float kMaxSpread = 3;
  std::vector<float> differences = differences_while_loud(first, second);
  for (const float difference : differences_while_loud(second, first)) differences.push_back(-difference);
  return !differences.empty() &&
         media::percentile(differences, 0.98) - media::percentile(differences, 0.02) < kMaxSpread;
}

std::vector<bool> own_frames(const SpeakerLevels& levels, std::size_t speaker) {
  const std::vector<float>& own = levels[speaker];
  // How far each frame is above what leaks in, and whether anything of note does.
  std::vector<float> excess(own.size(), HUGE_VALF);
  std::vector<bool> is_contested(own.size());
  for (std::size_t other = 0; other < levels.size(); ++other) {
    if (other == speaker || levels[other].empty()) continue;
    const float leak = leak_between(levels[other], own);
    // Where the microphones are close, the margin is half of the way to what this speaker's own voice shows.
    const float margin = std::min(kLeakMargin, -(leak + leak_between(own, levels[other])) / 2);
    const float audible = media::percentile(levels[other], 0.995) - 35;
    for (std::size_t frame = 0; frame < own.size(); ++frame) {
      const float talker = peak_around(levels[other], frame, kEchoFrames, kCompareReach);
      if (talker < audible) continue;
      is_contested[frame] = true;
      excess[frame] = std::min(excess[frame], own[frame] - (talker + leak + margin));
    }
  }

  // A few frames above the leak may be a sibilant that carries well, or a knock.
  constexpr int kMinOwnFrames = 6;
  std::vector<bool> is_own(own.size());
  for (std::size_t frame = 0; frame < own.size(); ++frame) {
    int above = 0;
    for (std::size_t at = frame - std::min(frame, kHoldFrames); at < std::min(own.size(), frame + kHoldFrames); ++at)
      above += is_contested[at] && excess[at] > 0 ? 1 : 0;
    is_own[frame] = !is_contested[frame] || above >= kMinOwnFrames;
  }
  return is_own;
}

std::size_t GatedAudio::read(std::span<float> samples) {
  // The gate takes 10 ms to move, so that it does not click.
  constexpr float kStep = 1.F / media::kLevelSamples;
  const std::size_t count = source_.read(samples);
  for (float& sample : samples.first(count)) {
    const std::size_t frame = position_++ / media::kLevelSamples;
    gain_ = std::clamp(gain_ + (frame >= own_.size() || own_[frame] ? kStep : -kStep), 0.F, 1.F);
    sample *= gain_;
  }
  return count;
}

}  // namespace hearth::speech
