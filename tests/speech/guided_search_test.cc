#include "speech/guided_search.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "hearth/error.h"
#include "speech/command_choice.h"
#include "speech/parakeet/durations.h"
#include "speech/respelling.h"
#include "support/sentences.h"

namespace hearth::speech {
namespace {

using ::testing::ElementsAre;

constexpr int kToyBlank = 3;

GuidedSearch::Settings toy_transducer(int frames) {
  return {.text_of = [](int token) { return std::string_view(" a b c").substr(2 * token, 2); },
          .frames = frames,
          .blank = kToyBlank,
          .max_tokens_per_frame = 3};
}

/// The durations differ from their indices, so that mixing the two up shows.
void advance_with(GuidedSearch& search, std::span<const float> joint) {
  const auto durations = likely_durations(joint.subspan(4), std::array{0, 1, 4});
  search.advance({{{joint.first(4), durations}}});
}

std::vector<float> joint_row(int token, int duration_index) {
  std::vector<float> logits(7);
  logits[token] = std::log(9.F);
  logits[4 + duration_index] = 50;
  return logits;
}

auto IsTimed(int id, int frame, int frames, float probability = 0.75F) {
  return ::testing::FieldsAre(id, frame, frames, ::testing::FloatNear(std::log(probability), 1e-4F));
}

/// Runs a search on a model whose logits are a seeded function of the frame and of all tokens so far.
std::vector<TimedToken> search_seeded_model(int frames, const std::vector<TimedToken>& settled, unsigned seed) {
  GuidedSearch::Settings settings = toy_transducer(frames);
  settings.settled = settled;
  GuidedSearch search(settings, {});
  for (const TimedToken& token : settled) seed = seed * 31 + token.id + 1;
  for (int prefix = 0; !search.done();) {
    if (std::exchange(prefix, search.due()[0]) != search.due()[0]) seed = seed * 31 + search.prefix(prefix).token + 1;
    std::mt19937 random(seed + 7919 * search.frame());
    std::vector<float> logits(7);
    for (float& logit : logits) logit = std::normal_distribution<float>()(random);
    logits[4] += 1;
    advance_with(search, logits);
  }
  return search.free_text().tokens;
}

TEST(GreedyTdt, SkipsFramesByDuration) {
  GuidedSearch search(toy_transducer(8), {});
  const auto step = [&](int frame, int last_token, int token, int duration_index) {
    ASSERT_EQ(search.due().size(), 1U);
    EXPECT_EQ(search.frame(), frame);
    EXPECT_EQ(search.prefix(search.due()[0]).token, last_token);
    advance_with(search, joint_row(token, duration_index));
  };
  step(0, -1, kToyBlank, 0);
  step(1, -1, 2, 0);
  step(1, 2, 2, 1);
  step(2, 2, kToyBlank, 2);
  step(6, 2, 0, 2);
  ASSERT_TRUE(search.done());
  EXPECT_THAT(search.free_text().tokens, ElementsAre(IsTimed(2, 1, 0), IsTimed(2, 1, 1), IsTimed(0, 6, 4)));
}

TEST(GreedyTdt, LeavesAFrameAfterTheMaxSymbols) {
  GuidedSearch search(toy_transducer(2), {});
  std::vector<int> frames;
  for (; !search.done() && frames.size() < 20; advance_with(search, joint_row(1, 0))) frames.push_back(search.frame());
  EXPECT_THAT(frames, ElementsAre(0, 0, 0, 1, 1, 1));
  EXPECT_TRUE(GuidedSearch(toy_transducer(0), {}).done());
}

TEST(GreedyTdt, ResumesFromAnyPrefixToTheSameResult) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const std::vector<TimedToken> whole = search_seeded_model(20, {}, seed);
    ASSERT_GT(whole.size(), 2U);
    for (auto end = whole.begin(); end != whole.end(); ++end)
      EXPECT_EQ(search_seeded_model(20, {whole.begin(), end + 1}, seed), whole);
  }
}

TEST(GreedyTdt, KeepsSettledTokensThatTheModelWouldNotChoose) {
  const std::vector<TimedToken> settled = {{2, 1, 1, -1}, {0, 3, 4, -2}};
  const std::vector<TimedToken> tokens = search_seeded_model(30, settled, 1);
  ASSERT_GT(tokens.size(), 2U);
  EXPECT_EQ(std::vector(tokens.begin(), tokens.begin() + 2), settled);
  EXPECT_GE(tokens[2].frame, 7);
  EXPECT_EQ(search_seeded_model(5, settled, 1), settled);
}

TEST(GreedyTdt, ABanChangesTheTokenButNotWhetherThereIsOne) {
  const BannedTokens banned = {true, false, false, false};
  GuidedSearch::Settings settings = toy_transducer(2);
  settings.banned = &banned;
  GuidedSearch search(settings, {});
  advance_with(search, std::vector{std::log(4.F), 0.F, std::log(2.F), std::log(3.F), 0.F, 1.F, 0.F});
  advance_with(search, std::vector{0.F, 1.F, 0.F, 2.F, 0.F, 1.F, 0.F});
  EXPECT_THAT(search.free_text().tokens, ElementsAre(IsTimed(2, 0, 1, 0.2F)));
}

TEST(GreedyTdt, RefusesLogitsThatAreNotFinite) {
  for (const int index : {0, 6}) {
    for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
      std::vector<float> logits = joint_row(1, 1);
      logits[index] = bad;
      GuidedSearch search(toy_transducer(2), {});
      EXPECT_THROW(advance_with(search, logits), Error) << index << ' ' << bad;
    }
  }
}

/// For each frame, the tokens that may be heard there and how far each is behind the best, in nats. "" is the blank.
using Frames = std::vector<std::map<std::string, float>>;

CommandChoice hear_with_ctc(const Frames& frames, const Guide& guide, std::vector<TimedToken> settled = {}) {
  std::vector<std::string> vocabulary = {""};
  for (const auto& frame : frames) {
    for (const auto& [text, cost] : frame) {
      if (std::ranges::count(vocabulary, text) == 0) vocabulary.push_back(text);
    }
  }
  GuidedSearch search({.text_of = [&](int token) -> std::string_view { return vocabulary[token]; },
                       .frames = static_cast<int>(frames.size()),
                       .blank = 0,
                       .merges_repeats = true,
                       .settled = std::move(settled)},
                      guide);
  while (!search.done()) {
    std::vector<float> logits(vocabulary.size(), -40);
    for (const auto& [text, cost] : frames[search.frame()])
      logits[std::ranges::find(vocabulary, text) - vocabulary.begin()] = -cost;
    const GuidedSearch::Duration one_frame{1};
    search.advance({{{logits, {&one_frame, 1}}}});
  }
  return choose_command(search);
}

TEST(GreedyCtc, MergesRepeatsAndThenDropsBlanks) {
  const Frames frames = {{{"", 0}}, {{"a", 0}}, {{"a", 0}}, {{"", 0}}, {{"a", 0}}, {{"b", 0}, {"", 1}}, {{"b", 0}}};
  EXPECT_THAT(hear_with_ctc(frames, {}).hypothesis.tokens,
              ElementsAre(IsTimed(1, 1, 2, 1), IsTimed(1, 4, 1, 1), IsTimed(2, 5, 2, 1)));
  EXPECT_THAT(hear_with_ctc(frames, {}, {{1, 1, 1, std::log(0.5F)}}).hypothesis.tokens,
              ElementsAre(IsTimed(1, 1, 1, 0.5F), IsTimed(1, 4, 1, 1), IsTimed(2, 5, 2, 1)));
}

/// "TEXT [MATCH]", as a transcript has it.
std::string written(const Frames& frames, const Guide& guide) {
  const CommandChoice choice = hear_with_ctc(frames, guide);
  std::vector<Segment> segments = {{.text = choice.hypothesis.text}};
  respell(segments, guide.names.get(), choice.verdict);
  constexpr std::array kMatches = {"", " [command]", " [free]", " [ambiguous]"};
  return segments[0].text.substr(1) + kMatches.at(static_cast<std::size_t>(segments[0].match));
}

Guide with_names(const std::vector<std::string>& names) { return {std::make_shared<commands::NameTrie>(names)}; }
Guide with_sentences(const std::vector<std::string>& templates) {
  return {nullptr, testing::command_set_of(templates, "lists: {item: {wildcard: true}}")->grammar("en")};
}

TEST(Names, WinWhereTheAudioAllowsThem) {
  const auto heard = [](float cost) {
    return Frames{{{" the", 0}}, {{" a", 0}}, {{"car", 0}, {"qar", cost}}, {{"a", 0}}, {{" hub", 0}}};
  };
  EXPECT_EQ(written(heard(2), {}), "the acara hub");
  EXPECT_EQ(written(heard(2), with_names({"Aqara"})), "the Aqara hub");
  EXPECT_EQ(written(heard(9), with_names({"Aqara"})), "the acara hub");
  EXPECT_EQ(written(heard(0.1F), with_names({"Aqara Lamp", "Aqaras"})), "the acara hub");
}

TEST(Sentences, MendWhatIsASoundOrTwoAway) {
  const auto heard = [](float cost) {
    return Frames{{{" cancel", 0}}, {{" all", 0}}, {{" tires", 0}, {" timers", cost}}, {{".", 0}}};
  };
  EXPECT_EQ(written(heard(4), with_sentences({"cancel [all] timer[s]"})), "Cancel all timers [command]");
  EXPECT_EQ(written(heard(12), with_sentences({"cancel [all] timer[s]"})), "cancel all tires. [free]");
}

TEST(Sentences, DoNotDropAWordThatTheHomeLacks) {
  const Frames frames = {{{" turn on the", 0}}, {{" attic", 0}, {"", 2}}, {{" lights", 0}}};
  EXPECT_EQ(written(frames, with_sentences({"turn on the lights"})), "turn on the attic lights [free]");
}

TEST(Sentences, KeepWhatAWildcardHeard) {
  const Frames frames = {{{" add", 0}}, {{" Earl Grey", 0}}, {{" to my", 0}}, {{" lift", 0}, {" list", 1}}};
  EXPECT_EQ(written(frames, with_sentences({"add {item} to my list"})), "Add Earl Grey to my list [command]");
}

TEST(Sentences, NeverSettleACloseCall) {
  const Guide guide = with_sentences({"turn on the lamp", "turn off the lamp", "lock the door", "unlock the door"});
  const auto lamp = [](float cost) { return Frames{{{" turn", 0}}, {{" on", 0}, {" off", cost}}, {{" the lamp", 0}}}; };
  EXPECT_EQ(written(lamp(3), guide), "Turn on the lamp [command]");
  EXPECT_EQ(written(lamp(0.5F), guide), "(?) Turn on/off the lamp [ambiguous]");
  const Frames door = {{{" a", 0}, {"", 1}, {" un", 1.2F}}, {{"lock the door", 0}}};
  EXPECT_EQ(written(door, guide), "alock the door [ambiguous]");
}

TEST(Respelling, CarriesTheTimesOfWords) {
  std::vector<Segment> segments = {{.text = " eco bee in livingroom.",
                                    .words = {{" eco", 0, 1}, {" bee", 1, 2}, {" in", 2, 3}, {" livingroom.", 3, 5}}}};
  respell(segments, with_names({"EcoBee", "Living Room"}).names.get(), {});
  EXPECT_EQ(segments[0].text, " EcoBee in Living Room.");
  const auto middle = ::testing::DoubleNear(4, 0.2);
  EXPECT_THAT(segments[0].words,
              ElementsAre(::testing::FieldsAre(" EcoBee", 0, 2, 0), ::testing::FieldsAre(" in", 2, 3, 0),
                          ::testing::FieldsAre(" Living", 3, middle, 0), ::testing::FieldsAre(" Room.", middle, 5, 0)));
}

TEST(Respelling, ShowsNoLiveTextThatANameMayStillChange) {
  const Guide guide = with_names({"EcoBee"});
  EXPECT_EQ(respell_settled(" Ask the eco", *guide.names), " Ask the");
  EXPECT_EQ(respell_settled(" Ask the eco bee now", *guide.names), " Ask the EcoBee now");
}

}  // namespace
}  // namespace hearth::speech
