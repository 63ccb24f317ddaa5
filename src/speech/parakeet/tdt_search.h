#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/parakeet_checkpoint.h"
#include "speech/parakeet/greedy_choice.h"
#include "speech/timed_token.h"

namespace hearth::speech {

/// Greedy search through one clip with a token-and-duration transducer. It runs no model, so that a scheduler can put
/// the steps of many clips into one run. With the predictor's state at zero, the caller does:
///
///     while (!search.done()) {
///       if (const auto token = search.token_to_feed()) prediction = predictor(*token);
///       search.advance(joint(encoded[search.frame()], prediction));
///     }
class TdtSearch {
 public:
  /// `config` has a transducer, and `frames` counts the encoder's. The result starts with `settled`, which are the
  /// first tokens of a search through less of the same clip.
  TdtSearch(const formats::ParakeetConfig& config, int frames, BannedTokens banned = {},
            std::vector<TimedToken> settled = {});

  bool done() const { return frame_ >= frames_; }
  /// The encoder frame that this step's joint takes.
  int frame() const { return frame_; }
  /// What the predictor takes before this step's joint. Nothing after a blank, which leaves its output as it was.
  std::optional<int> token_to_feed() const { return token_to_feed_; }
  /// False while the predictor is catching up with the settled tokens. advance() then ignores its argument.
  bool needs_logits() const { return fed_ == tokens_.size(); }

  /// Takes the joint's logits: the vocabulary's, and then the durations'.
  void advance(std::span<const float> logits);

  const std::vector<TimedToken>& tokens() const { return tokens_; }

 private:
  void move_past_last_token();

  int vocabulary_size_;
  int blank_;
  formats::ParakeetConfig::Transducer transducer_;
  int frames_;
  BannedTokens banned_;

  std::vector<TimedToken> tokens_;
  /// How many of `tokens_` have been handed out as `token_to_feed_`.
  std::size_t fed_ = 0;
  std::optional<int> token_to_feed_;
  int frame_ = 0;
};

}  // namespace hearth::speech
