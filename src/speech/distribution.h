#pragma once

#include <random>
#include <span>
#include <vector>

namespace hearth::speech {

float largest(std::span<const float> values);

/// Fails if any logit is not a number, or the largest is infinite.
void check_logits(std::span<const float> logits);

/// The softmax of some logits. They must outlive it. Tokens of negligible probability are never chosen.
class Distribution {
 public:
  struct Choice {
    int token;
    float logprob;
  };

  explicit Distribution(std::span<const float> logits);

  /// log(sum(exp(logits))), which is -infinity if they all are.
  float log_total() const { return log_total_; }
  /// At most `count`, likeliest first.
  std::vector<Choice> top(int count) const;
  /// Draws at a temperature of at most 1. The choice's logprob is that at temperature 1.
  Choice sample(float temperature, std::mt19937_64& random) const;

 private:
  /// `visit` may raise the floor.
  template <typename Visit>
  void for_chunks_above(const float& floor, const Visit& visit) const;

  std::span<const float> logits_;
  float peak_;
  float log_total_;
};

}  // namespace hearth::speech
