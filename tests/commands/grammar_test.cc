#include <gmock/gmock.h>

#include <format>

#include "commands/builtin_sentences.h"
#include "commands/parser.h"
#include "hearth/error.h"
#include "support/sentences.h"

namespace hearth::commands {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// "INTENT slot=value ...", or nothing. The matcher and the parser must agree.
std::string meaning_of(const CommandSet& set, std::string_view text, const std::string& language = "en") {
  const Grammar grammar = set.grammar(language);
  const std::vector<Parse> parses = parse(*grammar.network, fold(text));
  EXPECT_EQ(grammar.matcher->advance(grammar.matcher->start(), fold(text)).is_sentence, !parses.empty()) << text;
  if (parses.empty()) return "";
  std::string meaning = parses[0].meaning.intent;
  for (const auto& [slot, value] : parses[0].meaning.slots) meaning += std::format(" {}={}", slot, value);
  return meaning;
}

CommandSet home_of(const std::string& yaml) { return {home_from(parse_yaml(yaml, "home.yaml")), {}}; }

TEST(Grammar, HasChoicesOptionsAndAnyOrder) {
  const auto set =
      testing::command_set_of({"(start|stop) [the] fan[s]", "go (left;[very] fast;now)", R"(say \\(hi\\))"});
  for (const char* text : {"Start the fans.", "stop fan"}) EXPECT_EQ(meaning_of(*set, text), "I0");
  for (const char* text : {"go left fast now", "go now very fast left"}) EXPECT_EQ(meaning_of(*set, text), "I1");
  EXPECT_EQ(meaning_of(*set, "say hi"), "I2");
  for (const char* text : {"", "start", "go left fast", "go left left fast now"}) EXPECT_EQ(meaning_of(*set, text), "");
}

TEST(Grammar, TakesNumbersAsWordsOrDigits) {
  const auto set = testing::command_set_of({"set {-5..100:n}", "heat to {t}", "twenty one pilots", "room 12"},
                                           "lists: {t: {range: {from: 10, to: 30, fractions: halves}}}");
  for (const char* text : {"set 42", "set forty-two", "Set forty two."}) EXPECT_EQ(meaning_of(*set, text), "I0 n=42");
  EXPECT_EQ(meaning_of(*set, "set -5"), "I0 n=-5");
  EXPECT_EQ(meaning_of(*set, "heat to 20.5"), "I1 t=20.5");
  EXPECT_EQ(meaning_of(*set, "heat to twenty point five"), "I1 t=20.5");
  EXPECT_EQ(meaning_of(*set, "21 pilots"), "I2");
  EXPECT_EQ(meaning_of(*set, "room twelve"), "I3");
  for (const char* text : {"set 101", "set 4 2", "set 4.2", "set -6"}) EXPECT_EQ(meaning_of(*set, text), "");
}

TEST(Grammar, WildcardsHoldWholeWords) {
  const auto set = testing::command_set_of({"add {item} to it", "play {item}"}, "lists: {item: {wildcard: true}}");
  EXPECT_EQ(meaning_of(*set, "add green tea to it"), "I0 item=");
  for (const char* text : {"add to it", "add potato it", "player one"}) EXPECT_EQ(meaning_of(*set, text), "");
}

TEST(Grammar, LimitsNamesByDomainAndKnowsAliases) {
  const CommandSet set = home_of(R"(
    areas: [Hall]
    triggers: ["good night {who}"]
    entities:
    - {name: Front Door, domain: lock, aliases: [Main Entrance]}
    - {name: "Lamp (old) 2", domain: light})");
  EXPECT_EQ(meaning_of(set, "Please lock the main entrance"), "HassTurnOn name=Front Door");
  EXPECT_EQ(meaning_of(set, "turn off lamp old two"), "HassTurnOff name=Lamp (old) 2");
  EXPECT_EQ(meaning_of(set, "lock the lamp old two"), "");
  EXPECT_THAT(meaning_of(set, "good night moon"), ::testing::StartsWith("trigger"));
  EXPECT_THAT(meaning_of(set, "Allume les lumières dans le hall", "fr"), HasSubstr("HassTurnOn area=Hall"));
}

TEST(Grammar, CompilesEveryLanguageOfHomeAssistant) {
  const CommandSet set = home_of("entities: [{name: Lamp, domain: light}]");
  EXPECT_GE(builtin_languages().size(), 65U);
  for (const std::string& language : builtin_languages())
    EXPECT_GE(set.grammar(language).matcher->start().id, 0) << language;
}

TEST(Grammar, DoesNotEnumerateSentences) {
  std::string choices;
  std::string text;
  for (int word = 0; word < 200; ++word) {
    choices += "(a|b|c) ";
    text += word % 2 == 0 ? "a " : "c ";
  }
  const auto set = testing::command_set_of({choices});
  EXPECT_EQ(meaning_of(*set, text), "I0");
  EXPECT_LT(set->grammar("en").network->nodes.size(), 3000U);
}

TEST(Grammar, FindsRegionalForms) {
  const auto tag = [](const char* wanted) { return closest_tag(wanted, builtin_languages()).value_or(""); };
  EXPECT_EQ(tag("pt_br"), "pt-BR");
  EXPECT_EQ(tag("pt-PT"), "pt");
  EXPECT_EQ(tag("zh"), "zh-CN");
  EXPECT_EQ(tag("la"), "");
}

TEST(Grammar, RefusesBadSentencesWithTheirLine) {
  std::string doubling = "expansion_rules:\n";
  for (int rule = 0; rule < 30; ++rule)
    doubling += std::format("  r{}: \"[<r{}>] [<r{}>]\"\n", rule, rule + 1, rule + 1);
  const std::vector<std::array<std::string, 3>> cases = {
      {"turn (on|off", "", "mine.yaml:3: a ')' is missing"},
      {"turn on]", "", "mine.yaml:3: a ']' closes nothing"},
      {"{}", "", "mine.yaml:3: a name is missing"},
      {"<nothing>", "", "mine.yaml:3: there is no rule <nothing>"},
      {"{name}", "", "mine.yaml:3: there is no list {name}; a home"},
      {"<a>", "expansion_rules: {a: x <a>}", "mine.yaml:4: <a> uses itself"},
      {"{0..2000000000}", "", "mine.yaml:3: a range has more than the limit"},
      {"{9..1}", "", "must count upwards"},
      {"(a;b;c;d;e;f;g;h;i)", "", "in any order than the limit"},
      {std::string(100, '('), "", "nested deeper"},
      {"<r0>", doubling + "  r30: a", "a larger graph than the limit"},
      {"a", "lists: {x: {}}", "mine.yaml:4: the list 'x' needs values"},
      {"a", "list: {}", "mine.yaml:4: unknown key 'list'"},
      {"a", "language: de", "mine.yaml:4: 'language' is given twice"},
      {"a", "lists: [", "not valid YAML"},
      {"a", "---\n,", "mine.yaml:5: not valid YAML: unexpected character"},
  };
  for (const auto& each : cases)
    EXPECT_THAT([&] { testing::command_set_of({each[0]}, each[1]); }, ThrowsMessage<OptionError>(HasSubstr(each[2])));
}

TEST(Grammar, RefusesABadHomeWithItsLine) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level)
    bomb += std::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"entities:\n- {name: Lamp}", "home.yaml:2: 'domain' is missing"},
      {"entities:\n- {name: Lamp, domain: light.lamp}", "home.yaml:2: 'light.lamp' is not a domain"},
      {"areas:\n- name: Hall\n  alias: [x]", "home.yaml:3: unknown key 'alias'"},
      {"areas: Hall", "home.yaml:1: 'areas' must be a list"},
      {"areas:\n- name: '?'", "home.yaml:2: the name '?' has no letter"},
      {"areas: !include areas.yaml", "home.yaml:1: !include is not supported"},
      {"areas: []\n---\nfloors: []", "a second document"},
      {"", "is empty"},
      {bomb, "more than the limit"},
  };
  for (const auto& each : cases)
    EXPECT_THAT([&] { home_of(each.first); }, ThrowsMessage<OptionError>(HasSubstr(each.second)));
}

}  // namespace
}  // namespace hearth::commands
