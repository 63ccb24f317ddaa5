#include "speech/parakeet/tdt_search.h"

#include <algorithm>
#include <stdexcept>

#include "base/fail.h"

namespace hearth::speech {

TdtSearch::TdtSearch(const formats::ParakeetConfig& config, int frames, BannedTokens banned,
                     std::vector<TimedToken> settled)
    : vocabulary_size_(config.vocabulary_size),
      blank_(config.blank),
      transducer_(config.transducer.value()),
      frames_(frames),
      banned_(std::move(banned)),
      tokens_(std::move(settled)),
      token_to_feed_(config.blank) {
  if (!tokens_.empty()) move_past_last_token();
}

void TdtSearch::advance(std::span<const float> logits) {
  if (needs_logits()) {
    const std::size_t expected = vocabulary_size_ + transducer_.durations.size();
    if (logits.size() != expected) {
      fail<std::invalid_argument>("a TDT step takes {} logits, not {}", expected, logits.size());
    }
    const auto token_logits = logits.first(vocabulary_size_);
    const int token = best_allowed_token(token_logits, blank_, banned_);
    const int frames = transducer_.durations[best_logit(logits.subspan(vocabulary_size_))];
    if (token == blank_) {
      frame_ += std::max(frames, 1);
      token_to_feed_.reset();
      return;
    }
    tokens_.push_back({.id = token, .frame = frame_, .frames = frames, .logprob = token_logprob(token_logits, token)});
    move_past_last_token();
  }
  token_to_feed_ = tokens_[fed_++].id;
}

void TdtSearch::move_past_last_token() {
  const TimedToken& last = tokens_.back();
  const std::size_t limit = transducer_.max_symbols_per_step;
  const bool frame_is_full = tokens_.size() >= limit && tokens_[tokens_.size() - limit].frame == last.frame;
  frame_ = last.frame + std::max(last.frames, frame_is_full ? 1 : 0);
}

}  // namespace hearth::speech
