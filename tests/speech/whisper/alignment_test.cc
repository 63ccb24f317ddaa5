#include "speech/whisper/alignment.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

namespace hearth::speech {
namespace {

TEST(MedianFilter, MatchesSortingAMirroredWindow) {
  EXPECT_TRUE(rc::check([](const std::vector<std::int8_t>& numbers) {
    const std::vector<float> values(numbers.begin(), numbers.end());
    const int last = static_cast<int>(values.size()) - 1;
    std::vector<float> expected = values;
    for (int at = 0; last >= 3 && at <= last; ++at) {
      std::vector<float> window;
      for (int near = at - 3; near <= at + 3; ++near) window.push_back(values[last - std::abs(last - std::abs(near))]);
      std::ranges::sort(window);
      expected[at] = window[3];
    }
    RC_ASSERT(median_filter(values) == expected);
  }));
}

TEST(AlignRows, FindsWhereEachRowsAttentionBegins) {
  const std::vector<int> starts = {0, 8, 20, 27, 40};
  AlignmentScores scores{2, 4, 40};
  for (int row = 0; row < 4; ++row) {
    for (int head = 0; head < 2; ++head)
      std::ranges::fill(scores.row(head, row).first(starts[row + 1]).subspan(starts[row]), 5);
  }
  EXPECT_EQ(align_rows(scores, 0, 4), std::vector({0, 8, 20, 27}));
}

TEST(AlignRows, CopesWithLessAudioThanText) {
  EXPECT_EQ(align_rows({1, 5, 0}, 1, 3), std::vector({0, 0, 0}));
  EXPECT_EQ(align_rows({1, 5, 1}, 1, 3), std::vector({0, 0, 0}));
}

}  // namespace
}  // namespace hearth::speech
