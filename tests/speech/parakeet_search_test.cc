#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "hearth/error.h"
#include "speech/parakeet/ctc_search.h"
#include "speech/parakeet/tdt_search.h"

namespace hearth::speech {
namespace {

constexpr int kToyBlank = 3;

/// The durations differ from their indices, so that mixing the two up shows.
formats::ParakeetConfig toy_parakeet() {
  return {
      .vocabulary_size = 4, .blank = kToyBlank, .transducer = {{.max_symbols_per_step = 3, .durations = {0, 1, 4}}}};
}

std::vector<float> joint_row(int token, int duration_index) {
  std::vector<float> logits(7);
  logits[token] = std::log(9.F);
  logits[4 + duration_index] = 50;
  return logits;
}

std::vector<float> ctc_rows(const std::vector<int>& best) {
  std::vector<float> logits(4 * best.size());
  for (std::size_t frame = 0; frame < best.size(); ++frame) logits[4 * frame + best[frame]] = std::log(9.F);
  return logits;
}

auto IsTimed(int id, int frame, int frames, float probability = 0.75F) {
  return ::testing::FieldsAre(id, frame, frames, ::testing::FloatNear(std::log(probability), 1e-4F));
}

/// Runs a search on a model whose logits are a seeded function of the frame and of all that the predictor was fed.
std::vector<TimedToken> search_seeded_model(TdtSearch search, unsigned seed) {
  while (!search.done()) {
    if (const auto token = search.token_to_feed()) seed = seed * 31 + *token + 1;
    std::mt19937 random(seed + 7919 * search.frame());
    std::vector<float> logits(7);
    for (float& logit : logits) logit = std::normal_distribution<float>()(random);
    logits[4] += 1;
    search.advance(search.needs_logits() ? logits : std::vector<float>());
  }
  return search.tokens();
}

TEST(TdtSearch, FeedsTokensAndSkipsFramesByDuration) {
  TdtSearch search(toy_parakeet(), 8);
  const auto step = [&](int frame, std::optional<int> fed, int token, int duration_index) {
    ASSERT_FALSE(search.done());
    EXPECT_EQ(search.frame(), frame);
    EXPECT_EQ(search.token_to_feed(), fed);
    search.advance(joint_row(token, duration_index));
  };
  step(0, kToyBlank, kToyBlank, 0);
  step(1, std::nullopt, 2, 0);
  step(1, 2, 2, 1);
  step(2, 2, kToyBlank, 2);
  step(6, std::nullopt, 0, 2);
  EXPECT_TRUE(search.done());
  EXPECT_THAT(search.tokens(), ::testing::ElementsAre(IsTimed(2, 1, 0), IsTimed(2, 1, 1), IsTimed(0, 6, 4)));
}

TEST(TdtSearch, LeavesAFrameAfterTheMaxSymbols) {
  TdtSearch search(toy_parakeet(), 2);
  std::vector<int> frames;
  for (; !search.done() && frames.size() < 20; search.advance(joint_row(1, 0))) frames.push_back(search.frame());
  EXPECT_THAT(frames, ::testing::ElementsAre(0, 0, 0, 1, 1, 1));
  EXPECT_TRUE(TdtSearch(toy_parakeet(), 0).done());
}

TEST(TdtSearch, ResumesFromAnyPrefixToTheSameResult) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const std::vector<TimedToken> whole = search_seeded_model({toy_parakeet(), 20}, seed);
    ASSERT_GT(whole.size(), 2U);
    for (auto end = whole.begin(); end != whole.end(); ++end) {
      EXPECT_EQ(search_seeded_model({toy_parakeet(), 20, {}, {whole.begin(), end + 1}}, seed), whole);
    }
  }
}

TEST(TdtSearch, KeepsSettledTokensThatTheModelWouldNotChoose) {
  const std::vector<TimedToken> settled = {{2, 1, 1, -1}, {0, 3, 4, -2}};
  const std::vector<TimedToken> tokens = search_seeded_model({toy_parakeet(), 30, {}, settled}, 1);
  ASSERT_GT(tokens.size(), 2U);
  EXPECT_EQ(std::vector(tokens.begin(), tokens.begin() + 2), settled);
  EXPECT_GE(tokens[2].frame, 7);
  EXPECT_EQ(search_seeded_model({toy_parakeet(), 5, {}, settled}, 1), settled);
}

TEST(TdtSearch, ABanChangesTheTokenButNotWhetherThereIsOne) {
  TdtSearch search(toy_parakeet(), 2, {true, false, false, false});
  search.advance(std::vector{std::log(4.F), 0.F, std::log(2.F), std::log(3.F), 0.F, 1.F, 0.F});
  search.advance(std::vector{0.F, 1.F, 0.F, 2.F, 0.F, 1.F, 0.F});
  EXPECT_THAT(search.tokens(), ::testing::ElementsAre(IsTimed(2, 0, 1, 0.2F)));
}

TEST(TdtSearch, RefusesLogitsThatMakeNoSense) {
  EXPECT_THROW(TdtSearch(toy_parakeet(), 2).advance(std::vector<float>(4)), std::invalid_argument);
  for (const int index : {0, 6}) {
    for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
      std::vector<float> logits = joint_row(1, 1);
      logits[index] = bad;
      EXPECT_THROW(TdtSearch(toy_parakeet(), 2).advance(logits), Error);
    }
  }
}

TEST(CtcSearch, MergesRepeatsAndThenDropsBlanks) {
  std::vector<float> logits = ctc_rows({3, 1, 1, 3, 1, 2, 2, 2});
  logits[4 * 6 + 2] = std::log(27.F);
  EXPECT_THAT(ctc_search(toy_parakeet(), logits),
              ::testing::ElementsAre(IsTimed(1, 1, 2), IsTimed(1, 4, 1), IsTimed(2, 5, 3, 0.9F)));
  EXPECT_THAT(ctc_search(toy_parakeet(), {}), ::testing::IsEmpty());
  EXPECT_THROW(ctc_search(toy_parakeet(), std::vector<float>(5)), std::invalid_argument);
}

TEST(CtcSearch, ResumesWithoutRepeatingASettledToken) {
  EXPECT_THAT(ctc_search(toy_parakeet(), ctc_rows({0, 1, 1, 1, 3, 1}), {}, {{1, 1, 1, std::log(0.5F)}}),
              ::testing::ElementsAre(IsTimed(1, 1, 1, 0.5F), IsTimed(1, 5, 1)));
}

TEST(CtcSearch, AvoidsBannedTokens) {
  EXPECT_THAT(ctc_search(toy_parakeet(), ctc_rows({0, 3, 2}), {true, false, false, false}),
              ::testing::ElementsAre(IsTimed(1, 0, 1, 1.F / 12), IsTimed(2, 2, 1)));
}

}  // namespace
}  // namespace hearth::speech
