#include "speech/distribution.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/fail.h"

namespace hearth::speech {
namespace {

/// All 52,000 tokens this far below the best could not hold a ten-thousandth of the probability.
constexpr float kNegligible = 20;
constexpr std::size_t kChunk = 64;

/// e^x for x <= 0, within 2e-6, and 0 where that is negligible. Unlike std::exp, a loop of these becomes vector code.
float quick_exp(float x) {
  // Adding this leaves the nearest integer in a float's low bits.
  constexpr float kRounding = 12582912;
  const float power = x * std::numbers::log2e_v<float>;
  const float rounded = power + kRounding;
  const float rest = power - (rounded - kRounding);
  float sum = 0;
  for (const float coefficient :
       {1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.F}) {
    sum = sum * rest + coefficient;
  }
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(sum) + (std::bit_cast<std::uint32_t>(rounded) << 23);
  return std::bit_cast<float>(x > -kNegligible ? bits : 0);
}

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

void check_logits(std::span<const float> logits) {
  // Counting, unlike a search that stops early, becomes vector code.
  int not_numbers = 0;
  for (const float logit : logits) not_numbers += std::isnan(logit) ? 1 : 0;
  if (not_numbers > 0 || !std::isfinite(largest(logits)))
    fail("the model's logits are not finite; its weights may be damaged");
}

template <typename Visit>
void Distribution::for_chunks_above(const float& floor, const Visit& visit) const {
  for (std::size_t first = 0; first < logits_.size(); first += kChunk) {
    const auto chunk = logits_.subspan(first, std::min(kChunk, logits_.size() - first));
    int above = 0;
    for (const float logit : chunk) above += logit > floor ? 1 : 0;
    if (above > 0) visit(static_cast<int>(first), chunk);
  }
}

Distribution::Distribution(std::span<const float> logits) : logits_(logits), peak_(largest(logits)) {
  std::array<float, kChunk> sums{};
  for_chunks_above(peak_ - kNegligible, [&sums, peak = peak_](int /*first*/, std::span<const float> chunk) {
    for (std::size_t at = 0; at < chunk.size(); ++at) sums[at] += quick_exp(chunk[at] - peak);
  });
  log_total_ = peak_ + static_cast<float>(std::log(std::accumulate(sums.begin(), sums.end(), 0.0)));
}

std::vector<Distribution::Choice> Distribution::top(int count) const {
  const auto is_likelier = [](const Choice& a, const Choice& b) {
    return a.logprob > b.logprob || (a.logprob == b.logprob && a.token < b.token);
  };
  std::vector<Choice> best;
  float floor = peak_ - kNegligible;
  const auto keep_best = [&] {
    std::ranges::nth_element(best, best.begin() + count - 1, is_likelier);
    best.resize(count);
    floor = best.back().logprob;
  };
  for_chunks_above(floor, [&](int first, std::span<const float> chunk) {
    for (int at = 0; at < std::ssize(chunk); ++at) {
      if (chunk[at] > floor) best.push_back({first + at, chunk[at]});
    }
    if (std::ssize(best) >= 2 * count) keep_best();
  });
  if (std::ssize(best) > count) keep_best();
  std::ranges::sort(best, is_likelier);
  for (Choice& choice : best) choice.logprob -= log_total_;
  return best;
}

Distribution::Choice Distribution::sample(float temperature, std::mt19937_64& random) const {
  std::vector<float> weights(logits_.size());
  std::ranges::transform(logits_, weights.begin(),
                         [&](float logit) { return quick_exp((logit - peak_) / temperature); });
  const int token = std::discrete_distribution<int>(weights.begin(), weights.end())(random);
  return {token, logits_[token] - log_total_};
}

}  // namespace hearth::speech
