#include "commands/folding.h"

#include <gmock/gmock.h>

#include <set>

#include "commands/limits.h"
#include "commands/name_trie.h"
#include "hearth/error.h"

namespace hearth::commands {
namespace {

std::u32string folded(std::string_view text) { return codes_of(fold(text)); }

TEST(Folding, IgnoresCaseAccentsPunctuationAndSpaces) {
  EXPECT_EQ(folded(" Rez-de-chaussée, l’ÉTÉ!"), U"rezdechausseelete");
  EXPECT_EQ(folded("e\u0301te\u0301"), folded("été"));
  EXPECT_EQ(folded("Straße Işık"), U"strasseisik");
  EXPECT_NE(folded("か"), folded("が"));
}

TEST(Folding, KeepsNumbersApart) {
  const std::set<std::u32string> forms = {folded("15"), folded("1.5"), folded("1/5"), folded("1 5"), folded("-15")};
  EXPECT_EQ(forms.size(), 5U);
  EXPECT_EQ(folded("1,5"), folded("1.5"));
  EXPECT_EQ(folded("lamp-5."), folded("lamp 5"));
}

TEST(Folding, IsTheSameWhereverTokensCutTheText) {
  const std::string text = "Règle à -20,5 °C, 打开 свет";
  const std::vector<Symbol> whole = fold(text);
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    Folder folder;
    std::vector<Symbol> symbols;
    folder.feed(text.substr(0, cut), symbols);
    folder.feed(text.substr(cut), symbols);
    EXPECT_EQ(codes_of(symbols), codes_of(whole));
    EXPECT_TRUE(std::ranges::equal(symbols, whole, {}, &Symbol::starts_word, &Symbol::starts_word));
  }
}

NameTrie lamps() { return NameTrie(std::vector<std::string>{"Hall", "Hall Lamp", "EcoBee", "Lamp Post"}); }

std::vector<std::string> names_in(std::string_view text) {
  const NameTrie trie = lamps();
  std::vector<std::string> names;
  for (const auto& each : trie.find(fold(text))) names.emplace_back(each.spelling);
  return names;
}

TEST(NameTrie, FindsTheLongestNamesAtTheEdgesOfWords) {
  EXPECT_THAT(names_in("the hall lamp post, eco-bee's hall"), ::testing::ElementsAre("Hall Lamp", "EcoBee", "Hall"));
  EXPECT_THAT(names_in("shall we? hallway"), ::testing::IsEmpty());
}

TEST(NameTrie, TakesARewardBackWhenTheNameFails) {
  const NameTrie trie = lamps();
  NameTrie::Cursor cursor;
  Folder folder;
  const auto feed = [&](std::string_view token, bool is_forced) {
    std::vector<Symbol> symbols;
    folder.feed(token, symbols);
    return trie.advance(cursor, symbols, folder.is_between_words(), is_forced);
  };
  EXPECT_TRUE(feed(" eco", true));
  EXPECT_GT(trie.reward(cursor), 0);
  EXPECT_FALSE(feed("nomy", false));
  EXPECT_EQ(trie.reward(cursor), 0);
}

TEST(NameTrie, RewardsANameOnceIfItRepeats) {
  const auto reward = [](std::string_view text) {
    NameTrie::Cursor cursor;
    lamps().advance(cursor, fold(text), /*ends_word=*/true, /*is_forced=*/false);
    return cursor.banked;
  };
  EXPECT_EQ(reward("ecobee ecobee"), reward("ecobee"));
  EXPECT_EQ(reward("ecobee ecobee ecobee ecobee"), reward("ecobee"));
  EXPECT_EQ(reward("ecobee or ecobee"), 2 * reward("ecobee"));
}

TEST(NameTrie, SettlesOnlyWhatNoNameCanStillTakeIn) {
  EXPECT_EQ(lamps().settled_length(fold("the hall")), 3);
  EXPECT_EQ(lamps().settled_length(fold("the hall lamp")), 3);
  EXPECT_EQ(lamps().settled_length(fold("the hall is")), 9);
}

TEST(NameTrie, HasLimits) {
  EXPECT_THROW(check_names(std::vector<std::string>(kMaxNames + 1, "a")), OptionError);
  EXPECT_THROW(check_names(std::vector{std::string(kMaxNameBytes + 1, 'a')}), OptionError);
  EXPECT_THROW(check_names(std::vector<std::string>{"\xFF"}), OptionError);
}

}  // namespace
}  // namespace hearth::commands
