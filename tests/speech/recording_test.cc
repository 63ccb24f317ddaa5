#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <numeric>

#include "speech/chinese_script.h"
#include "speech/language_tracker.h"
#include "speech/languages.h"
#include "speech/recording/heard_names.h"
#include "speech/script/script_timing.h"
#include "speech/script/word_diff.h"

namespace hearth::speech {
namespace {

using ::testing::ElementsAre;

LanguageEvidence heard_as(std::string_view language, float others, int frames) {
  LanguageEvidence evidence{std::vector(99, others), frames, /*pause_before=*/100};
  evidence.logprobs.at(find_language(language).value()) = -0.05F;
  return evidence;
}

TEST(LanguageTracker, ChangesForAPassageButNotForAWordOrADoubt) {
  LanguageTracker tracker({});
  const std::vector stretches = {heard_as("en", -5, 60),  heard_as("fr", -8, 900), heard_as("cy", -2, 2000),
                                 heard_as("fr", -8, 900), heard_as("de", -8, 500), heard_as("fr", -8, 900)};
  EXPECT_THAT(tracker.decide(stretches), ElementsAre("fr", "fr", "fr", "fr", "de", "fr"));
  tracker.settle("es", 1000);
  EXPECT_THAT(tracker.decide(std::span(stretches).first(1)), ElementsAre("es"));
}

TEST(ChineseScript, TheFirstTextThatShowsAScriptSetsIt) {
  ChineseScript script("zh");
  EXPECT_EQ(script.convert("你好"), "你好");
  EXPECT_EQ(script.convert("通車"), "通車");
  EXPECT_EQ(script.convert("项目"), "項目");
  EXPECT_EQ(ChineseScript("en,zh_Hans").convert("通車"), "通车");
}

TEST(HeardNames, RespellsOnlyWhatSoundsAlikeAndIsBorneOut) {
  HeardNames names;
  int checks = 0;
  const auto respelt = [&](const std::string& text) {
    Segment segment{.text = text};
    names.respell(segment, [&](const Segment&, const std::string& name) { return ++checks > 0 && name != "Martin"; });
    return segment.text;
  };
  respelt(" Weather held Mr. Ossoli, Maria and Martin.");
  EXPECT_EQ(respelt(" Osoly's friends saw Mario, Morton and Osoly. Whether"),
            " Ossoli's friends saw Mario, Morton and Ossoli. Whether");
  EXPECT_EQ(checks, 2);
}

TEST(WordDiff, PairsEqualWordsInOrderAndAllOfACopy) {
  EXPECT_TRUE(rc::check([] {
    const auto words = rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 6));
    const std::vector<int> first = *words;
    const std::vector<int> second = *words;
    int last = -1;
    for (std::size_t index = 0; const int match : match_words(first, second)) {
      RC_ASSERT(match == -1 || (match > last && second[match] == first[index]));
      last = std::max(last, match);
      ++index;
    }
    RC_ASSERT(std::ranges::count(match_words(first, first), -1) == 0);
  }));
}

TEST(WordDiff, FindsAMissingChapterInABook) {
  std::vector<int> book(12'000);
  std::iota(book.begin(), book.end(), 0);
  std::vector<int> heard = book;
  heard.erase(heard.begin() + 2000, heard.begin() + 7000);
  const std::vector<int> matches = match_words(book, heard);
  EXPECT_EQ(std::ranges::count(matches, -1), 5000);
  EXPECT_EQ(matches[7000], 2000);
}

TEST(ScriptTiming, ANumberInWordsSharesTheTimeOfItsDigits) {
  const Segment heard{.end = 6, .words = {{" It", 0, 1}, {" was", 1, 2}, {" 1851", 3, 5}, {" then", 5, 6}}};
  const TimedScript timed = time_script("IT WAS\neighteen fifty-one, then", {&heard, 1});
  ASSERT_EQ(timed.segments.size(), 2);
  EXPECT_EQ(timed.segments[1].text, " eighteen fifty-one, then");
  EXPECT_EQ(timed.segments[1].start, 3);
  EXPECT_EQ(timed.segments[1].words.back().start, 5);
}

}  // namespace
}  // namespace hearth::speech
