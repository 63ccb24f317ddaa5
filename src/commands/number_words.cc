#include "commands/number_words.h"

#include <unicode/rbnf.h>

#include <algorithm>

namespace hearth::commands {

struct NumberWords::Rules {
  explicit Rules(const std::string& language) : format(icu::URBNF_SPELLOUT, icu::Locale(language.c_str()), status) {}

  UErrorCode status = U_ZERO_ERROR;
  icu::RuleBasedNumberFormat format;
  std::vector<icu::UnicodeString> cardinals;
};

NumberWords::NumberWords(const std::string& language) : rules_(std::make_unique<Rules>(language)) {
  // For a language that it lacks, ICU would spell English.
  const std::string found = rules_->format.getLocale(ULOC_ACTUAL_LOCALE, rules_->status).getLanguage();
  if (U_FAILURE(rules_->status) != 0 || (found == "en" && !language.starts_with("en"))) return;
  for (int index = 0; index < rules_->format.getNumberOfRuleSetNames(); ++index) {
    const icu::UnicodeString name = rules_->format.getRuleSetName(index);
    if (name == u"%spellout-numbering" || name.startsWith(u"%spellout-cardinal") != 0)
      rules_->cardinals.push_back(name);
  }
}

NumberWords::~NumberWords() = default;

std::vector<std::string> NumberWords::of(double number) const {
  std::vector<std::string> spellings;
  for (const icu::UnicodeString& rule_set : rules_->cardinals) {
    icu::UnicodeString spelt;
    icu::FieldPosition unused;
    UErrorCode status = U_ZERO_ERROR;
    std::string text;
    rules_->format.format(number, rule_set, spelt, unused, status).toUTF8String(text);
    if (U_SUCCESS(status) != 0 && std::ranges::count(spellings, text) == 0) spellings.push_back(std::move(text));
  }
  return spellings;
}

}  // namespace hearth::commands
