#include "media/player_clock.h"

#include <gtest/gtest.h>

namespace hearth::media {
namespace {

TEST(PlayerClock, KeepsALateStartAndAGapButNotJitter) {
  PlayerClock clock({.start = 100, .duration = 60});
  EXPECT_EQ(clock.gap_before(105, 0, 0), 5);
  EXPECT_EQ(clock.gap_before(106.05, 6, 0), 0);
  EXPECT_EQ(clock.gap_before(140, 7, 0), 33);
  EXPECT_EQ(clock.gap_before(140.75, 41, 0), -0.25);
}

TEST(PlayerClock, ATimestampPastTheFilesEndIsDamage) {
  PlayerClock clock({.start = 0, .duration = 60});
  EXPECT_EQ(clock.gap_before(900, 1, 0), 0);
  EXPECT_EQ(clock.gap_before(2, 2, 0), 0);
  EXPECT_EQ(clock.gap_before(5, 3, 0), 2);
}

TEST(PlayerClock, ABroadcastsJumpIsAGapOnlyIfThePictureWentOn) {
  PlayerClock clock({.start = 0, .may_jump = true});
  EXPECT_EQ(clock.gap_before(31, 1, /*picture_time=*/30), 30);
  EXPECT_EQ(clock.gap_before(62, 32, /*picture_time=*/32), 0);
  EXPECT_EQ(clock.gap_before(63, 33, 33), 0);
}

}  // namespace
}  // namespace hearth::media
