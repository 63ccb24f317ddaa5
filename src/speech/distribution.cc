#include "speech/distribution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace hearth::speech {
namespace {

/// All 52,000 tokens this far below the best could not hold a ten-thousandth of the probability.
constexpr float kNegligible = 20;
constexpr std::size_t kChunk = 64;

}  // namespace

float largest(std::span<const float> values) {
  // Separate running maxima let the compiler vectorise this.
  std::array<float, 16> peaks;
  peaks.fill(-std::numeric_limits<float>::infinity());
  for (; values.size() >= peaks.size(); values = values.subspan(peaks.size())) {
    for (std::size_t lane = 0; lane < peaks.size(); ++lane)
      peaks[lane] = peaks[lane] > values[lane] ? peaks[lane] : values[lane];
  }
  for (const float value : values) peaks[0] = std::max(peaks[0], value);
  return std::ranges::max(peaks);
}

Distribution::Distribution(std::span<const float> logits) {
  const float peak = largest(logits);
  const auto counts = [floor = peak - kNegligible](float logit) { return logit > floor; };
  double total = 0;
  for (std::size_t first = 0; first < logits.size(); first += kChunk) {
    const auto chunk = logits.subspan(first, std::min(kChunk, logits.size() - first));
    if (std::ranges::count_if(chunk, counts) == 0) continue;
    for (std::size_t at = 0; at < chunk.size(); ++at) {
      if (!counts(chunk[at])) continue;
      choices_.push_back({static_cast<int>(first + at), chunk[at]});
      total += std::exp(chunk[at] - peak);
    }
  }
  log_total_ = peak + static_cast<float>(std::log(total));
  for (Choice& choice : choices_) choice.logprob -= log_total_;
}

std::span<const Distribution::Choice> Distribution::top(int count) {
  const auto best = std::span(choices_).first(std::min<std::size_t>(count, choices_.size()));
  std::ranges::partial_sort(choices_, choices_.begin() + std::ssize(best), std::greater(), &Choice::logprob);
  return best;
}

Distribution::Choice Distribution::sample(float temperature, std::mt19937_64& random) const {
  const float peak = std::ranges::max(choices_, {}, &Choice::logprob).logprob;
  std::vector<float> weights;
  weights.reserve(choices_.size());
  for (const Choice& choice : choices_) weights.push_back(std::exp((choice.logprob - peak) / temperature));
  return choices_[std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random)];
}

}  // namespace hearth::speech
