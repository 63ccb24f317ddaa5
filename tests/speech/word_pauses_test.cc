#include "speech/word_pauses.h"

#include <gtest/gtest.h>

#include <vector>

namespace hearth::speech {
namespace {

/// A word from 3 s to 3.5 s, in 8 s of audio that is silent but for the frames in `sound`.
Word word_within(FrameRange sound) {
  std::vector<float> levels(800, -80);
  std::fill(levels.begin() + sound.start, levels.begin() + sound.end, -20);
  Segment segment{.words = {{" word", 3, 3.5}}};
  give_pauses_back({&segment, 1}, levels, 0);
  return segment.words.at(0);
}

TEST(WordPauses, AWordGrowsToTheSilencesBesideIt) {
  const Word word = word_within({280, 370});
  EXPECT_DOUBLE_EQ(word.start, 2.8);
  EXPECT_DOUBLE_EQ(word.end, 3.74);
}

TEST(WordPauses, AWordDoesNotGrowOverSoundThatIsNotInTheText) {
  const Word word = word_within({100, 650});
  EXPECT_DOUBLE_EQ(word.start, 3);
  EXPECT_DOUBLE_EQ(word.end, 3.5);
}

}  // namespace
}  // namespace hearth::speech
