#include "speech/masked_speech.h"

#include <algorithm>
#include <numeric>

#include "speech/voice_detector.h"

namespace hearth::speech {
namespace {

/// 7 s and 1.6 s, in steps.
constexpr std::size_t kSureReach = 220;
constexpr std::size_t kFlickerReach = 50;
constexpr float kSureProbability = 0.8F;
constexpr int kMinSureSteps = 6;
constexpr float kFlicker = 0.15F;
/// What a masked step gets: enough for the chunker to take it for speech, and no more.
constexpr float kMendedProbability = 0.5F;
/// 10 dB below the sure speech.
constexpr float kMinPowerShare = 0.1F;
/// Clear speech has a few loud steps that the detector denies, at the edges of its words.
constexpr int kMinDeniedSteps = 15;

}  // namespace

std::vector<float> MaskedSpeech::push(std::span<const float> samples, std::span<const float> probabilities) {
  unjudged_.insert(unjudged_.end(), samples.begin(), samples.end());
  auto first = unjudged_.begin();
  for (const float probability : probabilities) {
    steps_.push_back({probability, std::transform_reduce(first, first + kVoiceStep, first, 0.F)});
    first += kVoiceStep;
  }
  unjudged_.erase(unjudged_.begin(), first);
  return mend_up_to(steps_.size() - std::min(steps_.size(), kSureReach));
}

std::vector<float> MaskedSpeech::finish() { return mend_up_to(steps_.size()); }

std::vector<float> MaskedSpeech::mend_up_to(std::size_t end) {
  std::vector<float> probabilities;
  for (; next_ < end; ++next_)
    probabilities.push_back(is_masked(next_) ? kMendedProbability : steps_[next_].probability);
  const std::size_t unneeded = next_ - std::min(next_, kSureReach);
  steps_.erase(steps_.begin(), steps_.begin() + unneeded);
  next_ -= unneeded;
  return probabilities;
}

std::span<const MaskedSpeech::Step> MaskedSpeech::around(std::size_t index, std::size_t reach) const {
  return {steps_.begin() + (index - std::min(index, reach)),
          steps_.begin() + std::min(steps_.size(), index + reach + 1)};
}

bool MaskedSpeech::is_masked(std::size_t index) const {
  if (steps_[index].probability >= kMendedProbability) return false;
  int sure_steps = 0;
  float sure_power = 0;
  for (const auto [probability, power] : around(index, kSureReach)) {
    if (probability < kSureProbability) continue;
    ++sure_steps;
    sure_power += power;
  }
  if (sure_steps < kMinSureSteps) return false;
  const float loud = kMinPowerShare * sure_power / static_cast<float>(sure_steps);
  const std::span<const Step> near = around(index, kFlickerReach);
  const auto is_denied = [&](const Step& step) { return step.power >= loud && step.probability < kMendedProbability; };
  return is_denied(steps_[index]) && std::ranges::count_if(near, is_denied) >= kMinDeniedSteps &&
         std::ranges::max(near, {}, &Step::probability).probability >= kFlicker;
}

}  // namespace hearth::speech
