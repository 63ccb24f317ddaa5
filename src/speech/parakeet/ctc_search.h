#pragma once

#include <span>
#include <vector>

#include "formats/parakeet_checkpoint.h"
#include "speech/parakeet/greedy_choice.h"
#include "speech/timed_token.h"

namespace hearth::speech {

/// Greedy CTC search through one clip's logits, [frame][vocabulary]. A token's logprob is the best in its run of
/// frames. The result starts with `settled`, which are the first tokens of a search through less of the same clip.
std::vector<TimedToken> ctc_search(const formats::ParakeetConfig& config, std::span<const float> logits,
                                   const BannedTokens& banned = {}, std::vector<TimedToken> settled = {});

}  // namespace hearth::speech
