#include "speech/voice_detector.h"

#include <algorithm>
#include <cmath>

namespace hearth::speech {
namespace {

// The model misses speech that peaks far below full scale, so such audio is raised to this level, by 40 dB at most.
// The level follows a peak at once, and halves in about 2 s.
constexpr float kWantedLevel = 0.1F;
constexpr float kLargestGain = 100;
constexpr float kLevelDecay = 0.99F;

}  // namespace

VoiceDetector::VoiceDetector(const graph::Program& vad, bool adjust_gain)
    : runner_(vad.create_runner(0)), context_(vad.create_context()), adjust_gain_(adjust_gain) {}

std::vector<float> VoiceDetector::push(std::span<const float> samples) {
  std::vector<float> probabilities;
  for (const float sample : samples) {
    // One value that is not a number would stay in the recurrent state for good.
    step_[kOverlap + filled_] = std::isnan(sample) ? 0 : std::clamp(sample, -1.F, 1.F);
    if (++filled_ < kVoiceStep) continue;
    frame_step();
    if (steps_.size() == kVoiceStepsPerRun) judge_steps(probabilities);
  }
  if (!steps_.empty()) judge_steps(probabilities);
  return probabilities;
}

void VoiceDetector::frame_step() {
  const auto end = step_.end() - kOverlap;
  std::reverse_copy(end - kOverlap - 1, end - 1, end);
  level_ = std::max(level_ * kLevelDecay, kWantedLevel / kLargestGain);
  for (const float sample : step_) level_ = std::max(level_, std::abs(sample));
  const float gain = adjust_gain_ ? std::max(1.F, kWantedLevel / level_) : 1;

  frames_.resize(frames_.size() + models::kVadFrames * models::kVadFrameSamples);
  auto next = frames_.end() - models::kVadFrames * models::kVadFrameSamples;
  for (int frame = 0; frame < models::kVadFrames; ++frame) {
    const auto samples = std::span(step_).subspan(frame * models::kVadFrameSamples / 2, models::kVadFrameSamples);
    next = std::ranges::transform(samples, next, [gain](float sample) { return sample * gain; }).out;
  }
  steps_.push_back({context_.get(), models::kVadFrames});
  std::copy(end - kOverlap, end, step_.begin());
  filled_ = 0;
}

void VoiceDetector::judge_steps(std::vector<float>& probabilities) {
  const graph::Output logits = runner_->run({steps_, {{models::kFeatures, frames_}}})[0];
  for (int step = 0; step < std::ssize(steps_); ++step)
    probabilities.push_back(1 / (1 + std::exp(-logits.row(step)[0])));
  steps_.clear();
  frames_.clear();
}

}  // namespace hearth::speech
