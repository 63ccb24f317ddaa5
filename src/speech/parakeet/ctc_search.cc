#include "speech/parakeet/ctc_search.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/fail.h"

namespace hearth::speech {

std::vector<TimedToken> ctc_search(const formats::ParakeetConfig& config, std::span<const float> logits,
                                   const BannedTokens& banned, std::vector<TimedToken> settled) {
  const std::size_t vocabulary = config.vocabulary_size;
  if (logits.size() % vocabulary != 0) {
    fail<std::invalid_argument>("CTC takes rows of {} logits, not {} logits in all", vocabulary, logits.size());
  }
  const std::size_t settled_count = settled.size();
  std::vector<TimedToken> tokens = std::move(settled);
  // The last settled token's run may go on further now that there is more audio. That is no second token.
  int previous = tokens.empty() ? config.blank : tokens.back().id;
  const int frames = static_cast<int>(logits.size() / vocabulary);
  for (int frame = tokens.empty() ? 0 : tokens.back().frame + tokens.back().frames; frame < frames; ++frame) {
    const auto row = logits.subspan(frame * vocabulary, vocabulary);
    const int token = best_allowed_token(row, config.blank, banned);
    const bool repeated = std::exchange(previous, token) == token;
    if (token == config.blank) continue;
    if (!repeated) {
      tokens.push_back({.id = token, .frame = frame, .frames = 1, .logprob = token_logprob(row, token)});
    } else if (tokens.size() > settled_count) {
      ++tokens.back().frames;
      tokens.back().logprob = std::max(tokens.back().logprob, token_logprob(row, token));
    }
  }
  return tokens;
}

}  // namespace hearth::speech
