#include "speech/subtitles/readable_cues.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <sstream>

#include "base/text.h"
#include "speech/code_points.h"

namespace hearth::speech {
namespace {

using ::testing::ElementsAre;

/// At 15 characters a second.
Transcript evenly_spoken(const std::string& text, const std::string& language = "en") {
  const double end = 1 + static_cast<double>(to_code_points(text).size()) / 15;
  return {.language = language, .segments = {{.text = text, .start = 1, .end = end}}};
}

std::vector<std::string> lines_of(const Transcript& transcript) {
  std::vector<std::string> cues;
  for (const Cue& cue : make_readable_cues(transcript, /*labels_speakers=*/true))
    cues.push_back(joined(cue.lines, "|"));
  return cues;
}

TEST(ReadableCues, BreakAtTheSense) {
  EXPECT_THAT(
      lines_of(evenly_spoken(" We left the house at dawn, and reached the coast by noon. Nobody there had heard of "
                             "the storm that was on its way.")),
      ElementsAre("We left the house at dawn,|and reached the coast by noon.",
                  "Nobody there had heard of the storm|that was on its way."));
  EXPECT_THAT(lines_of(evenly_spoken(" Yesterday morning Dr. Ada Byron King drove 25 km alone")),
              ElementsAre("Yesterday morning|Dr. Ada Byron King drove 25 km alone"));
}

TEST(ReadableCues, ChineseAndJapaneseHaveShortLinesThatNoMarkStarts) {
  for (const auto& [text, language, limit] :
       {std::tuple("桥下垂直净空15米。该项目于2011年8月完工，但直到2017年3月才开始通车。", "zh", 16U),
        std::tuple("今日はとても良い天気なので、私たちは公園へ散歩に行くことにしました。", "ja", 13U)}) {
    std::string all;
    for (const Cue& cue : make_readable_cues(evenly_spoken(text, language), false)) {
      for (const std::string& line : cue.lines) {
        EXPECT_LE(to_code_points(line).size(), limit) << line;
        EXPECT_FALSE(is_punctuation_point(to_code_points(line)[0])) << line;
        all += line;
      }
    }
    EXPECT_EQ(all, text);
  }
}

TEST(ReadableCues, FastSpeechStaysOnIntoTheSilence) {
  const Transcript fast{.segments = {{.text = " This was all said in a very great hurry.", .start = 0, .end = 1}}};
  EXPECT_GE(make_readable_cues(fast, false).at(0).end, 2);
}

TEST(ReadableCues, KeepEveryLimitAndEveryWord) {
  EXPECT_TRUE(rc::check([] {
    Segment segment;
    for (int count = *rc::gen::inRange(2, 120); count > 0; --count) {
      const std::string text =
          ' ' + *rc::gen::element<std::string>("a", "and", "of", "Name", "word,", "end.", "extraordinarily");
      const double start = segment.end + *rc::gen::element(0.0, 0.0, 0.0, 0.0, 0.2, 1.0, 9.0);
      segment.end = start + *rc::gen::element(0.25, 0.4, 1.5);
      segment.words.push_back({text, start, segment.end});
      segment.text += text;
    }
    std::string all;
    double last_end = -1;
    for (const Cue& cue : make_readable_cues({.segments = {segment}}, false)) {
      RC_ASSERT(cue.lines.size() <= 2U && cue.lines.front().size() <= 42U && cue.lines.back().size() <= 42U);
      RC_ASSERT(cue.end - cue.start >= 5.0 / 6 && cue.end - cue.start <= 7 && cue.start - last_end >= 2.0 / 24);
      all += ' ' + joined(cue.lines, " ");
      last_end = cue.end;
    }
    RC_ASSERT(all == segment.text);
  }));
}

}  // namespace
}  // namespace hearth::speech
