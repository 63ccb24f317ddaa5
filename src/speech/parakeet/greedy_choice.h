#pragma once

#include <span>
#include <vector>

namespace hearth::speech {

/// For each token id, whether a search must avoid the token. Empty bans none.
using BannedTokens = std::vector<bool>;

/// The index of the first of the highest logits. Fails if they are not all numbers.
int best_logit(std::span<const float> logits);

/// The best token. If that one is banned, the best of the others apart from the blank: a ban changes how a sound is
/// written, and never whether it is.
int best_allowed_token(std::span<const float> logits, int blank, const BannedTokens& banned);

float token_logprob(std::span<const float> logits, int token);

}  // namespace hearth::speech
