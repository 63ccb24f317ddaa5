#include "speech/parakeet/greedy_choice.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "speech/distribution.h"

namespace hearth::speech {

int best_logit(std::span<const float> logits) {
  // Counting, unlike a search that stops early, becomes vector code.
  int not_numbers = 0;
  for (const float logit : logits) not_numbers += std::isnan(logit) ? 1 : 0;
  const float best = largest(logits);
  if (not_numbers > 0 || !std::isfinite(best)) fail("the model's logits are not finite; its weights may be damaged");
  return static_cast<int>(std::ranges::find(logits, best) - logits.begin());
}

int best_allowed_token(std::span<const float> logits, int blank, const BannedTokens& banned) {
  const int best = best_logit(logits);
  if (best == blank || banned.empty() || !banned[best]) return best;
  int allowed = blank;
  for (int token = 0; token < std::ssize(logits); ++token) {
    if (token != blank && !banned[token] && (allowed == blank || logits[token] > logits[allowed])) allowed = token;
  }
  return allowed;
}

float token_logprob(std::span<const float> logits, int token) {
  return std::min(logits[token] - Distribution(logits).log_total(), 0.F);
}

}  // namespace hearth::speech
