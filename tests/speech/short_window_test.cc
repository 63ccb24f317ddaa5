#include "speech/short_window.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "speech/whisper.h"

namespace hearth::speech {
namespace {

TEST(ShortWindow, KeepsTheAudioAndStandsForAWholeWindow) {
  for (int frames = 1; frames < 2900; ++frames) {
    const ShortWindow window = shorten_window(frames);
    ASSERT_GT(window.frames(), frames);
    ASSERT_EQ(window.positions[frames / 2], frames / 2);
    ASSERT_EQ(std::ranges::adjacent_find(window.positions, std::greater_equal()), window.positions.end());
    ASSERT_LT(window.positions.back(), 1500);
    double rows = 0;
    for (const float log_count : window.log_counts) rows += std::exp(log_count);
    ASSERT_NEAR(rows, 1500, 16);
  }
  EXPECT_LT(shorten_window(200).frames(), kWindowFrames / 5);
  EXPECT_TRUE(shorten_window(kWindowFrames).positions.empty());
}

}  // namespace
}  // namespace hearth::speech
