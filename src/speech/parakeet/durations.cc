#include "speech/parakeet/durations.h"

namespace hearth::speech {

std::vector<GuidedSearch::Duration> likely_durations(std::span<const float> logits, std::span<const int> frames) {
  constexpr int kMaxDurations = 3;
  constexpr float kMaxCost = 4;
  check_logits(logits);
  const std::vector<Distribution::Choice> best = Distribution(logits).top(kMaxDurations);
  std::vector<GuidedSearch::Duration> durations;
  for (const auto& [index, logprob] : best) {
    if (best[0].logprob - logprob <= kMaxCost) durations.push_back({frames[index], best[0].logprob - logprob});
  }
  return durations;
}

}  // namespace hearth::speech
