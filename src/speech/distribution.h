#pragma once

#include <random>
#include <span>
#include <vector>

namespace hearth::speech {

float largest(std::span<const float> values);

/// The softmax of some logits. It keeps only the few tokens whose probability counts, which spares 50,000
/// exponentials at each step.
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
  std::span<const Choice> top(int count);
  /// Draws at a temperature of at most 1. The choice's logprob is that at temperature 1.
  Choice sample(float temperature, std::mt19937_64& random) const;

 private:
  std::vector<Choice> choices_;
  float log_total_;
};

}  // namespace hearth::speech
