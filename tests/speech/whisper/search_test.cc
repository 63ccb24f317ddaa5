#include "speech/whisper/search.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "hearth/error.h"

namespace hearth::speech {
namespace {

using ::testing::ElementsAre;
using Model = std::function<std::vector<float>(const std::vector<int>&)>;

constexpr int kEnd = 2;

/// `model` gives the probabilities of tokens 0, 1 and kEnd.
Hypothesis run(SearchSettings settings, const Model& model) {
  settings.end_of_text = kEnd;
  settings.input_length = 3;
  Search search(settings);
  while (!search.live().empty()) {
    std::vector<std::vector<float>> rows;
    std::vector<Distribution> next;
    std::set<int> newest_slots;
    for (const Hypothesis& hypothesis : search.live()) {
      EXPECT_EQ(hypothesis.slots.size(), 3 + hypothesis.tokens.size());
      EXPECT_TRUE(newest_slots.insert(hypothesis.slots.back()).second);
      std::vector<float>& logits = rows.emplace_back(model(hypothesis.tokens));
      for (float& logit : logits) logit = std::log(logit);
      next.emplace_back(logits);
    }
    search.advance(next);
  }
  return search.best();
}

/// Token 0 looks better at first, but only token 1 leads to a sure end.
std::vector<float> garden_path(const std::vector<int>& tokens) {
  if (tokens.empty()) return {0.6F, 0.4F, 0};
  if (tokens.size() == 1 && tokens[0] == 0) return {0.3F, 0.3F, 0.4F};
  return {0, 0, 1};
}

TEST(Search, GreedyTakesTheLikeliestToken) {
  const Hypothesis best = run({.max_tokens = 9}, garden_path);
  EXPECT_THAT(best.tokens, ElementsAre(0));
  EXPECT_NEAR(best.average_logprob(), std::log(0.6 * 0.4) / 2, 1e-6);
}

TEST(Search, BeamsFindTheLikelierWhole) {
  EXPECT_THAT(run({.width = 2, .max_tokens = 9}, garden_path).tokens, ElementsAre(1));
}

TEST(Search, EveryKindStopsAtTheLimit) {
  for (const float temperature : {0.F, 1.F}) {
    const Hypothesis best = run({4, temperature, 5}, [](const auto&) { return std::vector{0.5F, 0.5F, 0.F}; });
    EXPECT_EQ(best.tokens.size(), 5);
    EXPECT_FALSE(best.ended);
  }
}

TEST(Search, SamplingFollowsTheTemperatureAndTheSeed) {
  const auto draw = [](std::uint64_t seed) {
    return run({.temperature = 0.5F, .max_tokens = 2000, .seed = seed},
               [](const auto&) { return std::vector{0.75F, 0.25F, 0.F}; })
        .tokens;
  };
  EXPECT_NEAR(std::ranges::count(draw(1), 1), 200, 50);
  EXPECT_EQ(draw(1), draw(1));
  EXPECT_NE(draw(1), draw(2));
}

TEST(Search, RefusesLogitsThatAreNotNumbers) {
  EXPECT_THROW(run({.max_tokens = 9}, [](const auto&) { return std::vector<float>(3, NAN); }), Error);
}

}  // namespace
}  // namespace hearth::speech
