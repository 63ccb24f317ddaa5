#include "speech/whisper/segmentation.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/special_tokens.h"

namespace hearth::speech {
namespace {

/// Each piece's start and end, then where the next window starts.
std::vector<int> frames_of(const std::vector<int>& tokens, std::size_t settled = 0) {
  const Segmentation segmentation = segment_tokens(tokens, 2500, kSpecial, settled);
  std::vector<int> frames;
  for (const auto& piece : segmentation.pieces) frames.insert(frames.end(), {piece.start_frame, piece.end_frame});
  frames.push_back(segmentation.frames_done);
  return frames;
}

TEST(Segmentation, AClosedLastSegmentFinishesTheWindow) {
  EXPECT_EQ(frames_of({kTime, 1, kTime + 50, kTime + 60, 2, kTime + 90}), std::vector({0, 100, 120, 180, 2500}));
}

TEST(Segmentation, AnUnfinishedSegmentIsHeardAgain) {
  EXPECT_EQ(frames_of({kTime, 1, kTime + 50, kTime + 60, 2}), std::vector({0, 100, 100}));
}

TEST(Segmentation, AnUnfinishedSegmentThatWasShownIsKept) {
  EXPECT_EQ(frames_of({kTime, 1, kTime + 50, kTime + 60, 2, 3}, 5), std::vector({0, 100, 120, 2500, 2500}));
}

TEST(Segmentation, WithoutAPairOfTimesTheWindowIsOneSegment) {
  EXPECT_EQ(frames_of({kTime + 5, 1, kTime + 50}), std::vector({0, 100, 2500}));
  EXPECT_EQ(frames_of({1, 2}), std::vector({0, 2500, 2500}));
}

TEST(Segmentation, AlwaysAdvances) {
  EXPECT_TRUE(rc::check([] {
    RC_ASSERT(frames_of(*rc::gen::container<std::vector<int>>(rc::gen::element(1, kTime, kTime + 7))).back() > 0);
  }));
}

}  // namespace
}  // namespace hearth::speech
