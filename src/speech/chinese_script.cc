#include "speech/chinese_script.h"

#include <unicode/locid.h>
#include <unicode/translit.h>

#include <memory>
#include <mutex>

#include "base/fail.h"
#include "speech/code_points.h"
#include "speech/languages.h"

namespace hearth::speech {
namespace {

std::unique_ptr<icu::Transliterator> han_transliterator(const char* id) {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::Transliterator> made(icu::Transliterator::createInstance(id, UTRANS_FORWARD, status));
  if (U_FAILURE(status) != 0) fail("ICU cannot convert {}: {}", id, u_errorName(status));
  return made;
}

/// A character whose other form has a longer encoding is so rare that it stays.
std::string in_script(const std::string& text, bool traditional) {
  static const auto to_traditional = han_transliterator("Simplified-Traditional");
  static const auto to_simplified = han_transliterator("Traditional-Simplified");
  static std::mutex mutex;
  icu::UnicodeString converted = icu::UnicodeString::fromUTF8(text);
  {
    const std::scoped_lock lock(mutex);
    (traditional ? to_traditional : to_simplified)->transliterate(converted);
  }
  std::string bytes;
  std::u32string points = to_code_points(converted.toUTF8String(bytes));
  const std::u32string original = to_code_points(text);
  if (points.size() != original.size()) return text;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if ((points[index] > 0xFFFF) != (original[index] > 0xFFFF)) points[index] = original[index];
  }
  return to_utf8(points);
}

}  // namespace

ChineseScript::ChineseScript(std::string_view language_option) {
  for (const std::string& tag : listed_languages(language_option)) {
    const std::size_t subtags = tag.find_first_of("-_");
    if (subtags == tag.npos || find_language(tag) != find_language("zh")) continue;
    icu::Locale locale(("zh" + tag.substr(subtags)).c_str());
    UErrorCode status = U_ZERO_ERROR;
    locale.addLikelySubtags(status);
    is_traditional_ = std::string_view(locale.getScript()) == "Hant";
  }
}

std::string ChineseScript::convert(const std::string& text) {
  // Several simplified characters are traditional ones too, so only the other direction is proof.
  const bool has_traditional = in_script(text, false) != text;
  if (!is_traditional_ && (has_traditional || in_script(text, true) != text)) is_traditional_ = has_traditional;
  return is_traditional_ ? in_script(text, *is_traditional_) : text;
}

}  // namespace hearth::speech
