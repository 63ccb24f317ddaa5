#pragma once

#include <random>
#include <span>

#include "formats/language/checkpoint.h"
#include "hearth/generate_options.h"
#include "text/grammar.h"

namespace hearth::text {

/// The log-probability of `token`, and of the `likeliest` few.
TokenChoice describe_token(std::span<const float> logits, int token, int likeliest,
                           const formats::TextTokenizer& tokenizer);

/// Chooses one reply's tokens.
class Sampler {
 public:
  /// `grammar` may be null.
  Sampler(const GenerateOptions& options, const formats::LanguageConventions& conventions,
          std::shared_ptr<const Grammar> grammar);

  /// `history` is the prompt and the reply so far.
  int choose(std::span<const float> logits, std::span<const int> history);
  bool is_end(int token) const;
  /// Whether anything but the largest logit matters.
  bool needs_all_logits() const;

 private:
  struct Candidate {
    float logit;
    int token;
  };

  void adjust(std::span<const int> history);
  bool is_allowed(int token) const;
  /// Nothing if there is no token left.
  std::optional<int> draw();
  /// From the candidates, whose largest logit and total weight these are.
  std::optional<int> draw_from_all(float peak, double total);
  int draw_from_nucleus(float peak, double total);

  const formats::LanguageConventions& conventions_;
  GenerateOptions options_;
  float temperature_;
  float top_p_;
  int top_k_;
  std::mt19937_64 random_;
  std::shared_ptr<const Grammar> grammar_;
  std::optional<GrammarState> state_;
  std::map<int, int> counts_;
  std::vector<float> logits_;
  std::vector<Candidate> candidates_;
};

}  // namespace hearth::text
