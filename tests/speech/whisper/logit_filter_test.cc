#include "speech/whisper/logit_filter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/special_tokens.h"

namespace hearth::speech {
namespace {

constexpr int kWord = 1000;

/// Which tokens may follow, when each timestamp starts with this logit and all else with 0.
std::vector<bool> allowed_after(const std::vector<int>& sampled, float timestamp_logit = -10) {
  std::vector<float> logits(51865);
  std::fill(logits.begin() + kTime, logits.end(), timestamp_logit);
  LogitFilter{kSpecial, std::vector{7}}.apply(sampled, logits);
  std::vector<bool> allowed;
  allowed.reserve(logits.size());
  for (const float logit : logits) allowed.push_back(std::isfinite(logit));
  return allowed;
}

TEST(SpecialTokens, FollowFromTheVocabularySize) {
  const auto ids = [](const SpecialTokens& special) {
    return std::vector{special.end_of_text, special.translate, special.no_speech, special.first_timestamp,
                       special.languages};
  };
  EXPECT_EQ(ids(SpecialTokens(51864)), std::vector({50256, 50357, 50361, 50363, 99}));
  EXPECT_EQ(ids(SpecialTokens(51865)), std::vector({50257, 50358, 50362, 50364, 99}));
  EXPECT_EQ(ids(SpecialTokens(51866)), std::vector({50257, 50359, 50363, 50365, 100}));
}

TEST(LogitFilter, OpensWithATimeOfAtMostOneSecond) {
  const auto allowed = allowed_after({});
  EXPECT_EQ(std::ranges::count(allowed, true), 51);
  EXPECT_TRUE(allowed[kTime] && allowed[kTime + 50]);
}

TEST(LogitFilter, TextFollowsAnOpeningTime) {
  for (const auto& sampled : {std::vector{kTime}, {kTime, kWord, kTime + 9, kTime + 9}}) {
    const auto allowed = allowed_after(sampled);
    EXPECT_TRUE(allowed[kWord]);
    EXPECT_FALSE(allowed[7] || allowed[kSpecial.start] || allowed[kSpecial.no_timestamps] || allowed[kTime + 99]);
  }
}

TEST(LogitFilter, TimeMovesOnWithinASegmentAndMayStandBetweenTwo) {
  const auto within = allowed_after({kTime + 5, kWord});
  EXPECT_TRUE(within[kWord] && !within[kTime + 5] && within[kTime + 6]);
  const auto between = allowed_after({kTime, kWord, kTime + 5});
  EXPECT_TRUE(!between[kWord] && between[kSpecial.end_of_text] && !between[kTime + 4] && between[kTime + 5]);
}

TEST(LogitFilter, TimesThatTogetherBeatTheBestWordWin) { EXPECT_FALSE(allowed_after({kTime, kWord}, -7)[kWord]); }

}  // namespace
}  // namespace hearth::speech
