#include "speech/distribution.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/random_matrix.h"

namespace hearth::speech {
namespace {

TEST(Distribution, MatchesAPlainSoftmax) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const float spread : {0.1F, 3.F, 30.F}) {
    std::vector<float> logits = testing::random_matrix(1, 51865, random, spread).values;
    std::fill_n(logits.begin(), 100, -INFINITY);
    std::vector<double> sorted(logits.begin(), logits.end());
    std::ranges::sort(sorted, std::greater());
    double total = 0;
    for (const double logit : sorted) total += std::exp(logit - sorted[0]);

    const Distribution distribution(logits);
    EXPECT_NEAR(distribution.log_total(), sorted[0] + std::log(total), 1e-4);
    const auto best = distribution.top(3);
    ASSERT_EQ(best.size(), 3);
    for (int place = 0; place < 3; ++place) {
      EXPECT_EQ(logits[best[place].token], sorted[place]);
      EXPECT_NEAR(best[place].logprob, sorted[place] - sorted[0] - std::log(total), 1e-4);
    }
  }
}

TEST(Distribution, NeverChoosesABannedToken) {
  const std::vector<float> logits = {-INFINITY, 2, -INFINITY};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  EXPECT_EQ(Distribution(logits).top(3).size(), 1);
  EXPECT_EQ(Distribution(logits).sample(1, random).token, 1);
  EXPECT_EQ(Distribution(std::span(logits).first(1)).log_total(), -INFINITY);
}

}  // namespace
}  // namespace hearth::speech
