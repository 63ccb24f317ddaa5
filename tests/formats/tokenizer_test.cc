#include "formats/tokenizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <future>

#include "hearth/error.h"

namespace hearth::formats {
namespace {

using Strings = std::vector<std::string>;

Tokenizer with_merges(const Strings& merges) {
  Strings tokens;
  for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  tokens.insert(tokens.end(), merges.begin(), merges.end());
  return Tokenizer(tokens);
}

Strings spell(const Tokenizer& tokenizer, std::string_view text) {
  Strings tokens;
  for (const int id : tokenizer.encode(text)) tokens.emplace_back(tokenizer.bytes(id));
  return tokens;
}

// BPE as it is defined, in quadratic time.
Strings merge_slowly(const Strings& merges, const std::string& word) {
  Strings parts;
  for (const char letter : word) parts.emplace_back(1, letter);
  for (auto merge = merges.begin(); merge != merges.end();) {
    const auto left = std::ranges::adjacent_find(parts, [&](auto& a, auto& b) { return a + b == *merge; });
    if (left == parts.end()) {
      ++merge;
    } else {
      *left = *merge;
      parts.erase(left + 1);
      merge = merges.begin();
    }
  }
  return parts;
}

TEST(Tokenizer, MergesTheLowestIdFirstAndTheLeftmostOnATie) {
  EXPECT_EQ(spell(with_merges({"bc", "ab"}), "abc"), (Strings{"a", "bc"}));
  EXPECT_EQ(spell(with_merges({"aa"}), "aaa"), (Strings{"aa", "a"}));
}

TEST(Tokenizer, AgreesWithTheDefinitionOfBpe) {
  EXPECT_TRUE(rc::check([] {
    const auto letter = rc::gen::element('a', 'b');
    const auto merges = *rc::gen::container<Strings>(rc::gen::resize(5, rc::gen::container<std::string>(letter)));
    const auto word = *rc::gen::container<std::string>(letter);
    RC_ASSERT(spell(with_merges(merges), word) == merge_slowly(merges, word));
  }));
}

TEST(Tokenizer, MergesOnlyWithinAPiece) {
  const Tokenizer tokenizer = with_merges({"a1", "a ", "  ", "t'", " a", "'s", "é"});
  EXPECT_EQ(spell(tokenizer, "a1a  a"), (Strings{"a", "1", "a", " ", " a"}));
  EXPECT_EQ(spell(tokenizer, "t'sé  "), (Strings{"t", "'s", "é", "  "}));
  EXPECT_EQ(spell(tokenizer, std::string_view("a\0b", 3)).size(), 3);
  EXPECT_EQ(spell(tokenizer, {}), Strings{});
}

TEST(Tokenizer, TakesAVeryLongWord) {
  EXPECT_EQ(with_merges({"aa", "aaaa"}).encode(std::string(400000, 'a')), std::vector<int>(100000, 257));
}

TEST(Tokenizer, RefusesInvalidUtf8) {
  EXPECT_THAT([] { with_merges({}).encode("caf\xE9 noir"); },
              ::testing::ThrowsMessage<OptionError>(::testing::HasSubstr("not valid UTF-8 at byte 3")));
}

TEST(Tokenizer, ReportsAByteThatHasNoToken) { EXPECT_THROW(Tokenizer({"a"}).encode("ab"), Error); }

TEST(Tokenizer, HasNoBytesForOtherIds) {
  EXPECT_EQ(with_merges({}).bytes(256), "");
  EXPECT_EQ(with_merges({}).bytes(-1), "");
}

TEST(Tokenizer, FirstEncodesOnManyThreadsAtOnce) {
  const Tokenizer tokenizer = with_merges({"ab"});
  std::vector<std::future<std::vector<int>>> results(8);
  for (auto& result : results) result = std::async(std::launch::async, [&] { return tokenizer.encode("abc"); });
  for (auto& result : results) EXPECT_THAT(result.get(), ::testing::ElementsAre(256, 'c'));
}

}  // namespace
}  // namespace hearth::formats
