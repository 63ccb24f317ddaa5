#include "speech/languages.h"

#include <gtest/gtest.h>

namespace hearth::speech {
namespace {

std::string_view code_of(std::string_view name) {
  const std::optional<int> index = find_language(name);
  return index ? languages()[*index].code : "none";
}

TEST(Languages, AreInTokenOrderAndFoundByCodeOrName) {
  ASSERT_EQ(languages().size(), 100);
  EXPECT_EQ(languages().front().code, "en");
  EXPECT_EQ(languages().back().code, "yue");
  for (int index = 0; index < 100; ++index) {
    EXPECT_EQ(find_language(languages()[index].code), index);
    EXPECT_EQ(find_language(languages()[index].name), index);
  }
}

TEST(Languages, AreFoundInAnyCaseByAliasOrWithARegion) {
  EXPECT_EQ(code_of("GERMAN"), "de");
  EXPECT_EQ(code_of("Castilian"), "es");
  EXPECT_EQ(code_of("en-US"), "en");
  EXPECT_EQ(code_of("pt_BR"), "pt");
  EXPECT_EQ(code_of("nb-NO"), "no");
  for (const char* unknown : {"", "auto", "klingon", "e", "-US"}) EXPECT_EQ(code_of(unknown), "none") << unknown;
}

}  // namespace
}  // namespace hearth::speech
