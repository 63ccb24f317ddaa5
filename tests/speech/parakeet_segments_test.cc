#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "speech/parakeet/segments.h"

namespace hearth::speech {
namespace {

/// Builds a clip's tokens and their vocabulary together.
class ParakeetSegments : public ::testing::Test {
 protected:
  void say(const std::string& piece, int frames = 2, float probability = 1) {
    tokens.push_back({static_cast<int>(pieces.size()), frame, frames, std::log(probability)});
    pieces.push_back(piece);
    frame += frames;
  }
  void say_all(const std::vector<std::string>& more, int frames = 2) {
    for (const std::string& piece : more) say(piece, frames);
  }
  std::vector<Segment> segments() const { return parakeet_segments(tokens, pieces, options); }
  std::vector<std::string> texts() const {
    std::vector<std::string> result;
    for (const Segment& segment : segments()) result.push_back(segment.text);
    return result;
  }
  static auto IsWord(const std::string& text, double start, double end, float probability) {
    return ::testing::FieldsAre(text, ::testing::DoubleEq(start), ::testing::DoubleEq(end),
                                ::testing::FloatEq(probability));
  }

  std::vector<TimedToken> tokens;
  std::vector<std::string> pieces;
  int frame = 0;
  ClipSegmentOptions options{.start = 10, .duration = 60, .word_timestamps = true};
};

TEST_F(ParakeetSegments, WordsRunOverTheirPiecesButNotTheirPunctuation) {
  say(" ¿", 1, 0.1F);
  say("Qu", 2, 0.5F);
  say("é", 1, 0.7F);
  frame += 2;
  say_all({" ", "4", "2"}, 1);
  frame += 3;
  say("?", 4, 0.1F);
  const std::vector<Segment> result = segments();
  ASSERT_EQ(result.size(), 1U);
  EXPECT_EQ(result[0].text, " ¿Qué 42?");
  EXPECT_THAT(result[0].words,
              ::testing::ElementsAre(IsWord(" ¿Qué", 10.08, 10.32, 0.6F), IsWord(" 42?", 10.48, 10.72, 1)));
  EXPECT_EQ(std::tuple(result[0].start, result[0].end, result[0].seek), std::tuple(10.08, 10.72, 1000));
  EXPECT_THAT(result[0].tokens, ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6));
  EXPECT_NEAR(result[0].avg_logprob, std::log(0.1 * 0.5 * 0.7 * 0.1) / 7, 1e-5);
}

TEST_F(ParakeetSegments, EndWithSentencesButNotWithAbbreviations) {
  say_all({" Mr", ".", " J", ".", " Ott", " has", " 3", ".", "5", " etc", ".", " too", ".", " Да", "?", "'", " No"});
  EXPECT_THAT(texts(), ::testing::ElementsAre(" Mr. J. Ott has 3.5 etc. too.", " Да?'", " No"));
  options.segment_timestamps = options.word_timestamps = false;
  EXPECT_THAT(texts(), ::testing::ElementsAre(" Mr. J. Ott has 3.5 etc. too. Да?' No"));
  EXPECT_THAT(segments()[0].words, ::testing::IsEmpty());
}

TEST_F(ParakeetSegments, EndAtLongPauses) {
  say(" one");
  frame += 8;
  say(" two");
  frame += 20;
  say(" three");
  EXPECT_THAT(texts(), ::testing::ElementsAre(" one two", " three"));
}

TEST_F(ParakeetSegments, ALongSentenceIsCutAtAComma) {
  say_all({" a,", " b", " c,", " d", " e", " f", " g", " h", " i", " j"}, 20);
  EXPECT_THAT(texts(), ::testing::ElementsAre(" a, b c,", " d e f g h i j"));
}

TEST_F(ParakeetSegments, ALongSentenceWithoutCommasIsCutAtAPause) {
  say_all({" a", " b", " c", " d", " e", " f"}, 20);
  frame += 5;
  say_all({" g", " h", " i", " j"}, 20);
  EXPECT_THAT(texts(), ::testing::ElementsAre(" a b c d e f", " g h i j"));
}

TEST_F(ParakeetSegments, TokensWithoutTextAddNoSpaces) {
  EXPECT_THAT(texts(), ::testing::IsEmpty());
  say_all({"", " "});
  EXPECT_THAT(texts(), ::testing::IsEmpty());
  say_all({" on", " ", "", " it", " "});
  EXPECT_THAT(texts(), ::testing::ElementsAre(" on it"));
}

TEST_F(ParakeetSegments, AWordWithoutDurationStillTakesAFrame) {
  say("Go", 0);
  say(".", 4);
  EXPECT_THAT(segments().at(0).words, ::testing::ElementsAre(IsWord(" Go.", 10, 10.08, 1)));
}

TEST_F(ParakeetSegments, KeepEveryTokenAndEveryTimeInOrder) {
  const std::vector<std::string> vocabulary = {" a", " B", "c", ".", ",", " -", " ", ""};
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    tokens.clear();
    frame = 0;
    say(" a");
    while (frame < 300) {
      frame += random() % 40 == 0 ? 16 : 0;
      say(vocabulary[random() % vocabulary.size()], static_cast<int>(random() % 4));
    }
    options.duration = tokens.back().frame * 0.08 + 0.013;
    std::vector<double> times = {options.start};
    std::size_t token_count = 0;
    for (const Segment& segment : segments()) {
      ASSERT_LT(segment.start, segment.end);
      std::string text;
      times.push_back(segment.start);
      for (const Word& word : segment.words) {
        times.insert(times.end(), {word.start, word.end});
        text += word.text;
      }
      times.push_back(segment.end);
      ASSERT_EQ(text, segment.text);
      token_count += segment.tokens.size();
    }
    times.push_back(options.start + options.duration);
    ASSERT_TRUE(std::ranges::is_sorted(times));
    ASSERT_EQ(token_count, tokens.size());
  }
}

}  // namespace
}  // namespace hearth::speech
