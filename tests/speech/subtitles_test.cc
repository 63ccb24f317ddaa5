#include "speech/subtitles/cues.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <format>

#include "hearth/error.h"

namespace hearth::speech {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Word N lasts from second N to second N + 1.
Segment spoken(const std::vector<std::string>& words) {
  Segment segment;
  for (const std::string& word : words) {
    segment.text += word;
    segment.words.push_back({word, segment.end, segment.end + 1});
    segment.end += 1;
  }
  return segment;
}

std::vector<std::string> cues_of(const Segment& segment, const CueLayout& layout) {
  std::vector<std::string> described;
  for (const Cue& cue : make_cues({&segment, 1}, layout)) {
    described.push_back(std::format("{:g}-{:g}", cue.start, cue.end));
    for (const std::string& line : cue.lines) described.back() += '|' + line;
  }
  return described;
}

TEST(Subtitles, SplitAtWordTimes) {
  const Segment segment = spoken({" Turn", " on", " the", " kitchen", " lights."});
  EXPECT_THAT(cues_of(segment, {}), ElementsAre("0-5|Turn on the kitchen lights."));
  EXPECT_THAT(cues_of(segment, {11}), ElementsAre("0-3|Turn on the", "3-4|kitchen", "4-5|lights."));
  EXPECT_THAT(cues_of(segment, {11, 2}), ElementsAre("0-4|Turn on the|kitchen", "4-5|lights."));
}

TEST(Subtitles, CountCharactersAndNeverSplitOne) {
  EXPECT_THAT(cues_of(spoken({" déjà", " été"}), {8}), ElementsAre("0-2|déjà été"));
  EXPECT_THAT(cues_of(spoken({" e\u0301e\u0301e\u0301e\u0301"}), {2}),
              ElementsAre("0-0.5|e\u0301e\u0301", "0.5-1|e\u0301e\u0301"));
  EXPECT_THAT(cues_of(spoken({" 🇫🇷🇩🇪🇯🇵🇧🇷"}), {3}), ElementsAre("0-0.75|🇫🇷🇩🇪🇯🇵", "0.75-1|🇧🇷"));
  // A Thai vowel sign can arrive as a word of its own.
  EXPECT_THAT(cues_of(spoken({"ด", "\u0E35", "ม"}), {1}), ElementsAre("0-2|ด\u0E35", "2-3|ม"));
}

TEST(Subtitles, BreakLanguagesWithoutSpacesBetweenWords) {
  EXPECT_THAT(cues_of(spoken({"今日", "は", "天気", "です。"}), {4}),
              ElementsAre("0-2|今日は", "2-3|天気", "3-4|です。"));
  EXPECT_THAT(cues_of(spoken({" a", " 3", ".5"}), {4}), ElementsAre("0-1|a", "1-3|3.5"));
}

TEST(Subtitles, CutALongWordOnlyIfAllowed) {
  const Segment segment = spoken({" absolute", " no"});
  EXPECT_THAT(cues_of(segment, {4}), ElementsAre("0-0.5|abso", "0.5-1|lute", "1-2|no"));
  EXPECT_THAT(cues_of(segment, {4, 1, true}), ElementsAre("0-1|absolute", "1-2|no"));
  EXPECT_THAT(cues_of(segment, {1}), ElementsAre("0-1|absolute", "1-2|no"));
}

TEST(Subtitles, ShareOutTheTimeOfASegmentWithoutWords) {
  EXPECT_THAT(cues_of({" one two", 2, 8}, {4}), ElementsAre("2-5|one", "5-8|two"));
}

TEST(Subtitles, HoldNoBlankLinesOrEmptyCues) {
  EXPECT_THAT(cues_of({" a\r\n\n\tb\u2028c ", 0, 1}, {}), ElementsAre("0-1|a b c"));
  EXPECT_THAT(cues_of({" \n", 0, 1}, {}), IsEmpty());
  EXPECT_THROW(cues_of({" a", 0, 1}, {10, 0}), OptionError);
}

TEST(Subtitles, KeepAllTheTextInOrderWithinTheLimits) {
  EXPECT_TRUE(rc::check([] {
    const auto word = rc::gen::container<std::string>(rc::gen::element('a', 'b', 'c', ' ', '\n'));
    const Segment segment = spoken(*rc::gen::container<std::vector<std::string>>(rc::gen::scale(0.2, word)));
    const CueLayout layout{*rc::gen::inRange(2, 40), *rc::gen::inRange(1, 4)};
    std::string shown;
    double time = 0;
    for (const Cue& cue : make_cues({&segment, 1}, layout)) {
      RC_ASSERT(time <= cue.start && cue.start < cue.end && std::ssize(cue.lines) <= layout.max_lines);
      time = cue.end;
      for (const std::string& line : cue.lines) {
        RC_ASSERT(!line.empty() && std::ssize(line) <= layout.max_line_length);
        RC_ASSERT(!line.starts_with(' ') && !line.ends_with(' '));
        shown += line;
      }
    }
    std::string said = segment.text;
    std::erase_if(said, [](char letter) { return letter < 'a'; });
    std::erase(shown, ' ');
    RC_ASSERT(shown == said);
  }));
}

}  // namespace
}  // namespace hearth::speech
