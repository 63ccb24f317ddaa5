#include "speech/turn_detector.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "media/audio_source.h"

namespace hearth::speech {
namespace {

constexpr int kSamplesPerMs = media::kSampleRate / 1000;
/// Fewer may be a click.
constexpr int kStepsToStart = 3;

}  // namespace

bool TurnDetector::is_speech(float probability, std::span<const float> step) const {
  const float rms = std::sqrt(std::inner_product(step.begin(), step.end(), step.begin(), 0.F) / kVoiceStep);
  // It takes less to carry a turn on than to start one.
  const float share = in_turn_ ? 0.7F : 1;
  return probability >= share * rules_.min_probability && rms >= share * rules_.min_rms;
}

std::vector<TurnPiece> TurnDetector::push(std::span<const float> samples) {
  held_.insert(held_.end(), samples.begin(), samples.end());
  std::vector<TurnPiece> pieces;
  // What lies before this is handed out or dropped.
  std::int64_t used = 0;
  const auto milliseconds = [this](std::int64_t at) { return (first_held_ + at) / kSamplesPerMs; };
  for (const float probability : detector_.push(samples)) {
    contrary_steps_ =
        is_speech(probability, std::span(held_).subspan(judged_, kVoiceStep)) != in_turn_ ? contrary_steps_ + 1 : 0;
    judged_ += kVoiceStep;
    if (!in_turn_) {
      used = std::max(used, judged_ - contrary_steps_ * kVoiceStep - rules_.prefix_ms * kSamplesPerMs);
      if (contrary_steps_ < kStepsToStart) continue;
      pieces.push_back({.start_ms = milliseconds(used)});
      in_turn_ = true;
      contrary_steps_ = 0;
    }
    TurnPiece& piece = pieces.empty() ? pieces.emplace_back() : pieces.back();
    piece.samples.insert(piece.samples.end(), held_.begin() + used, held_.begin() + judged_);
    used = judged_;
    if (contrary_steps_ == 0 || contrary_steps_ * kVoiceStep < rules_.silence_ms * kSamplesPerMs) continue;
    piece.end_ms = milliseconds(used);
    in_turn_ = false;
    contrary_steps_ = 0;
  }
  held_.erase(held_.begin(), held_.begin() + used);
  first_held_ += used;
  judged_ -= used;
  return pieces;
}

}  // namespace hearth::speech
