#include "speech/language_tracker.h"

#include <algorithm>
#include <cmath>

#include "speech/frames.h"
#include "speech/languages.h"

namespace hearth::speech {
namespace {

// In nats. People change language between sentences, so a change costs less after a pause of a second or more.
constexpr float kChangeAfterPause = 2;
constexpr float kChangeInBreath = 4;
/// A model is often surer than it has reason to be, so no stretch counts against a language by more than this.
constexpr float kMinLogprob = -10;

float weight_of(std::int64_t speech_frames) {
  return std::clamp(static_cast<float>(speech_frames) / LanguageTracker::kEnoughFrames, 0.01F, 1.F);
}

float price_of_change(std::int64_t pause) {
  return std::lerp(kChangeInBreath, kChangeAfterPause, std::min(1.F, static_cast<float>(pause) / kFramesPerSecond));
}

}  // namespace

std::string_view likeliest_language(std::span<const float> logprobs) {
  return languages()[std::ranges::max_element(logprobs) - logprobs.begin()].code;
}

LanguageTracker::LanguageTracker(std::span<const std::string_view> candidates) {
  for (const Language& language : languages())
    allowed_.push_back(candidates.empty() || std::ranges::count(candidates, language.code) > 0 ? 0 : -HUGE_VALF);
}

std::vector<float> LanguageTracker::bias(std::int64_t speech_frames) const {
  std::vector<float> nats = allowed_;
  if (const std::optional<int> index = find_language(current_))
    nats[*index] += kChangeAfterPause * weight_of(settled_frames_) / weight_of(speech_frames);
  return nats;
}

/// The Viterbi algorithm.
std::vector<std::string_view> LanguageTracker::decide(std::span<const LanguageEvidence> stretches) const {
  std::vector<float> scores = allowed_;
  if (const std::optional<int> index = find_language(current_))
    scores[*index] -= kMinLogprob * weight_of(settled_frames_);
  const auto best = [&] { return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin()); };
  std::vector<std::vector<std::size_t>> origins;
  for (const auto& [logprobs, speech_frames, pause_before] : stretches) {
    const std::size_t leader = best();
    const float after_change = scores[leader] - price_of_change(pause_before);
    std::vector<std::size_t>& origin = origins.emplace_back(scores.size());
    for (std::size_t index = 0; index < scores.size(); ++index) {
      origin[index] = scores[index] >= after_change ? index : leader;
      scores[index] = std::max(scores[index], after_change) + allowed_[index];
      if (logprobs.empty()) continue;
      scores[index] +=
          index < logprobs.size() ? weight_of(speech_frames) * std::max(logprobs[index], kMinLogprob) : -HUGE_VALF;
    }
  }
  std::vector<std::string_view> codes(stretches.size());
  for (std::size_t stretch = stretches.size(), index = best(); stretch-- > 0; index = origins[stretch][index])
    codes[stretch] = languages()[index].code;
  return codes;
}

void LanguageTracker::settle(std::string_view language, std::int64_t speech_frames) {
  settled_frames_ = speech_frames + (language == current_ ? settled_frames_ : 0);
  current_ = language;
}

}  // namespace hearth::speech
