#pragma once

#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "speech/distribution.h"

namespace hearth::speech {

struct Hypothesis {
  /// Without the end of text.
  std::vector<int> tokens;
  /// The cache slots of the search's input and of each token.
  std::vector<int> slots;
  float logprob = 0;
  /// False if it was cut off at the limit.
  bool ended = false;
  /// Of each token after the prefix.
  std::vector<float> logprobs;

  float average_logprob() const { return logprob / static_cast<float>(tokens.size() + 1); }
};

struct SearchSettings {
  /// Beams at temperature 0, and independent samples above it.
  int width = 1;
  float temperature = 0;
  int max_tokens = 0;
  int end_of_text = 0;
  /// The input fills the slots below this.
  int input_length = 0;
  std::uint64_t seed = 0;
  /// Tokens that every hypothesis starts with. They are the end of the input.
  std::vector<int> prefix;
  /// A token from this one up is kept, and ends its hypothesis.
  int first_final_token = std::numeric_limits<int>::max();
};

/// Greedy search, beam search or sampling, one step at a time, so that many searches can share a decoder run.
class Search {
 public:
  explicit Search(const SearchSettings& settings);

  /// At first one, with just the prefix. Empty once the search is over.
  std::span<const Hypothesis> live() const { return live_; }
  /// Takes the distribution of the next token of each live hypothesis.
  void advance(std::span<Distribution> next);
  /// The likeliest per token, once the search is over.
  const Hypothesis& best() const;

 private:
  struct Extension {
    std::size_t parent;
    Distribution::Choice choice;
    float logprob;
  };
  std::vector<Extension> best_extensions(std::span<Distribution> next) const;
  std::vector<Extension> sampled_extensions(std::span<Distribution> next);

  SearchSettings settings_;
  std::mt19937_64 random_;
  int next_slot_;
  std::vector<Hypothesis> live_;
  std::vector<Hypothesis> finished_;
};

}  // namespace hearth::speech
