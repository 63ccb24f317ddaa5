#include "speech/whisper/short_window.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "speech/whisper/whisper.h"

namespace hearth::speech {
namespace {

TEST(Clustering, FindsTheGroupsAndLeavesAnOddRowAlone) {
  constexpr int kRows = 100;
  constexpr int kWidth = 16;
  constexpr int kOdd = 40;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<float> values(kRows * kWidth);
  for (float& value : values) value = std::uniform_real_distribution(-1.F, 1.F)(random);
  for (int row = 0; row < kRows; ++row) values[row * kWidth + (row == kOdd ? 5 : row % 3)] += row == kOdd ? 100 : 10;

  const std::vector<Membership> found = cluster_rows({values.data(), kWidth, kWidth}, kRows, 4);
  for (int row = 0; row < kRows; ++row) EXPECT_EQ(found[row].group == found[row % 3].group, row != kOdd) << row;
  EXPECT_EQ(std::set({found[0].group, found[1].group, found[2].group, found[kOdd].group}).size(), 4);
  EXPECT_EQ(found[kOdd].distance, 0);
}

TEST(Clustering, EndsOnRowsThatAreNotNumbers) {
  std::vector<float> values(10 * 16, NAN);
  EXPECT_EQ(std::ranges::max(cluster_rows({values.data(), 16, 16}, 10, 3), {}, &Membership::group).group, 2);
}

TEST(ShortWindow, KeepsTheAudioAndStandsForAWholeWindow) {
  // Ten groups, whose later rows are the more typical. Each row's one value is its position.
  std::vector<std::byte> bytes(PaddingSurvey::bytes_for(1));
  for (int row = 0; row < 1500; ++row) {
    const Membership membership{row % 10, 1500.F - row};
    const float value = row;
    std::memcpy(&bytes[row * sizeof membership], &membership, sizeof membership);
    std::memcpy(&bytes[1500 * sizeof membership + row * sizeof value], &value, sizeof value);
  }
  const PaddingSurvey survey(bytes.data(), 1);
  for (int frames = 1; frames < 2900; frames += 7) {
    const ShortWindow window = survey.shorten(frames);
    ASSERT_EQ(window.positions[frames / 2], frames / 2);
    ASSERT_EQ(window.positions.size(), (frames + 1) / 2 + PaddingSurvey::kMargin + 10);
    ASSERT_TRUE(std::ranges::equal(std::span(window.positions).last(10), window.replacements));
    ASSERT_EQ(std::ranges::min(window.replacements), 1490);
    double rows = 0;
    for (const float log_count : window.log_counts) rows += std::exp(log_count);
    ASSERT_NEAR(rows, 1500, 0.01);
  }
  EXPECT_TRUE(survey.shorten(kWindowFrames).positions.empty());
}

}  // namespace
}  // namespace hearth::speech
