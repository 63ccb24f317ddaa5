#pragma once

#include <chrono>
#include <random>
#include <span>

#include "formats/language/checkpoint.h"
#include "hearth/generate_options.h"
#include "text/grammar_state.h"

namespace hearth::text {

/// The log-probability of `token`, and of the `likeliest` few.
TokenChoice describe_token(std::span<const float> logits, int token, int likeliest,
                           const formats::TextTokenizer& tokenizer);

/// Chooses one reply's tokens.
class Sampler {
 public:
  /// `grammar` may be null.
  Sampler(const GenerateOptions& options, const formats::LanguageConventions& conventions,
          std::shared_ptr<const ReplyGrammar> grammar);

  /// `history` is the prompt and the reply so far.
  int choose(std::span<const float> logits, std::span<const int> history);
  bool is_end(int token) const;
  /// The text that must come next, if the grammar tells.
  std::string forced_text() const { return state_ ? state_->forced_text() : ""; }
  /// Whether anything but the largest logit matters.
  bool needs_all_logits() const;

 private:
  struct Candidate {
    float logit;
    int token;
  };

  void adjust(std::span<const int> history);
  /// Takes the token into the grammar's state, unless that refuses it.
  bool try_take(int token);
  /// The grammar's state after the token. Nothing if it is refused.
  std::optional<GrammarState> state_after(int token) const;
  /// The model's own choice. Nothing if its logits are not numbers.
  std::optional<int> draw();
  /// The same among the tokens that the grammar allows. Nothing if there are none.
  std::optional<int> draw_allowed();
  /// Makes candidates of the tokens that could matter beside the largest logit, and gives their total weight.
  double gather_candidates(float peak);
  std::optional<int> draw_from_all(float peak, double total);
  int draw_from_nucleus(float peak, double total, bool only_allowed);
  /// Strikes out the likelier candidates on its way.
  std::optional<int> likeliest_allowed();
  bool has_nucleus() const { return top_p_ < 1 || top_k_ > 0; }

  const formats::LanguageConventions& conventions_;
  GenerateOptions options_;
  float temperature_;
  float top_p_;
  float repeat_penalty_;
  int top_k_;
  std::mt19937_64 random_;
  std::shared_ptr<const ReplyGrammar> grammar_;
  std::optional<GrammarState> state_;
  std::chrono::steady_clock::time_point deadline_;
  std::map<int, int> counts_;
  std::vector<float> logits_;
  std::vector<Candidate> candidates_;
};

}  // namespace hearth::text
