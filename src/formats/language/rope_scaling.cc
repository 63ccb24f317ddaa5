#include "formats/language/rope_scaling.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hearth::formats {
namespace {

/// `kept` gives the share of a pair's frequency that is left unscaled.
template <typename Kept>
std::vector<float> blended_divisors(int head_size, double factor, Kept kept) {
  std::vector<float> divisors;
  // The head's size has yet to be checked.
  for (int pair = 0; 2 * pair < std::min(head_size, 1024); ++pair) {
    const double share = std::clamp(kept(pair), 0.0, 1.0);
    divisors.push_back(1 / ((1 - share) / factor + share));
  }
  return divisors;
}

}  // namespace

LanguageConfig::Rope scaled_rope(float base, int head_size, const Llama3Scaling& scaling) {
  const auto kept = [&](int pair) {
    const double turns = scaling.original_context / (2 * std::numbers::pi) / std::pow(base, 2.0 * pair / head_size);
    return (turns - scaling.low_frequency_factor) / (scaling.high_frequency_factor - scaling.low_frequency_factor);
  };
  return {base, blended_divisors(head_size, scaling.factor, kept)};
}

LanguageConfig::Rope scaled_rope(float base, int head_size, const YarnScaling& scaling) {
  const auto pair_with_turns = [&](double turns) {
    return head_size * std::log(scaling.original_context / (2 * std::numbers::pi * turns)) / (2 * std::log(base));
  };
  const double fast = pair_with_turns(scaling.beta_fast);
  const double slow = pair_with_turns(scaling.beta_slow);
  const double first = std::max(scaling.truncates ? std::floor(fast) : fast, 0.0);
  const double last = std::min(scaling.truncates ? std::ceil(slow) : slow, head_size - 1.0);
  const auto kept = [&](int pair) { return 1 - (pair - first) / (last == first ? 1e-3 : last - first); };
  return {base, blended_divisors(head_size, scaling.factor, kept),
          static_cast<float>(scaling.attention_factor.value_or(yarn_magnitude(scaling.factor)))};
}

double yarn_magnitude(double factor, double weight) { return factor <= 1 ? 1 : 0.1 * weight * std::log(factor) + 1; }

}  // namespace hearth::formats
