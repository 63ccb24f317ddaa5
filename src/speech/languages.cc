#include "speech/languages.h"

#include <unicode/locid.h>

#include <algorithm>
#include <string>

#include "base/fail.h"
#include "base/text.h"

namespace hearth::speech {
namespace {

constexpr Language kLanguages[] = {
    {"en", "english"},        {"zh", "chinese"},       {"de", "german"},    {"es", "spanish"},    {"ru", "russian"},
    {"ko", "korean"},         {"fr", "french"},        {"ja", "japanese"},  {"pt", "portuguese"}, {"tr", "turkish"},
    {"pl", "polish"},         {"ca", "catalan"},       {"nl", "dutch"},     {"ar", "arabic"},     {"sv", "swedish"},
    {"it", "italian"},        {"id", "indonesian"},    {"hi", "hindi"},     {"fi", "finnish"},    {"vi", "vietnamese"},
    {"he", "hebrew"},         {"uk", "ukrainian"},     {"el", "greek"},     {"ms", "malay"},      {"cs", "czech"},
    {"ro", "romanian"},       {"da", "danish"},        {"hu", "hungarian"}, {"ta", "tamil"},      {"no", "norwegian"},
    {"th", "thai"},           {"ur", "urdu"},          {"hr", "croatian"},  {"bg", "bulgarian"},  {"lt", "lithuanian"},
    {"la", "latin"},          {"mi", "maori"},         {"ml", "malayalam"}, {"cy", "welsh"},      {"sk", "slovak"},
    {"te", "telugu"},         {"fa", "persian"},       {"lv", "latvian"},   {"bn", "bengali"},    {"sr", "serbian"},
    {"az", "azerbaijani"},    {"sl", "slovenian"},     {"kn", "kannada"},   {"et", "estonian"},   {"mk", "macedonian"},
    {"br", "breton"},         {"eu", "basque"},        {"is", "icelandic"}, {"hy", "armenian"},   {"ne", "nepali"},
    {"mn", "mongolian"},      {"bs", "bosnian"},       {"kk", "kazakh"},    {"sq", "albanian"},   {"sw", "swahili"},
    {"gl", "galician"},       {"mr", "marathi"},       {"pa", "punjabi"},   {"si", "sinhala"},    {"km", "khmer"},
    {"sn", "shona"},          {"yo", "yoruba"},        {"so", "somali"},    {"af", "afrikaans"},  {"oc", "occitan"},
    {"ka", "georgian"},       {"be", "belarusian"},    {"tg", "tajik"},     {"sd", "sindhi"},     {"gu", "gujarati"},
    {"am", "amharic"},        {"yi", "yiddish"},       {"lo", "lao"},       {"uz", "uzbek"},      {"fo", "faroese"},
    {"ht", "haitian creole"}, {"ps", "pashto"},        {"tk", "turkmen"},   {"nn", "nynorsk"},    {"mt", "maltese"},
    {"sa", "sanskrit"},       {"lb", "luxembourgish"}, {"my", "myanmar"},   {"bo", "tibetan"},    {"tl", "tagalog"},
    {"mg", "malagasy"},       {"as", "assamese"},      {"tt", "tatar"},     {"haw", "hawaiian"},  {"ln", "lingala"},
    {"ha", "hausa"},          {"ba", "bashkir"},       {"jw", "javanese"},  {"su", "sundanese"},  {"yue", "cantonese"},
};

/// Whisper's other names, then the codes that locales use where Whisper's differ.
constexpr Language kAliases[] = {
    {"my", "burmese"},   {"ca", "valencian"}, {"nl", "flemish"},   {"ht", "haitian"},  {"lb", "letzeburgesch"},
    {"ps", "pushto"},    {"pa", "panjabi"},   {"ro", "moldavian"}, {"ro", "moldovan"}, {"si", "sinhalese"},
    {"es", "castilian"}, {"zh", "mandarin"},  {"jw", "jv"},        {"no", "nb"},       {"he", "iw"},
    {"tl", "fil"},
};

}  // namespace

std::span<const Language> languages() { return kLanguages; }

std::optional<int> find_language(std::string_view code_or_name) {
  std::string key = lower_case(code_or_name.substr(0, code_or_name.find_first_of("-_")));
  // Containers tag their tracks by ISO 639-2, in which French is both "fra" and "fre".
  if (key.size() == 3 && std::ranges::count(kLanguages, key, &Language::name) == 0)
    key = icu::Locale::createCanonical(key.c_str()).getLanguage();
  if (const auto* alias = std::ranges::find(kAliases, key, &Language::name); alias != std::end(kAliases))
    key = alias->code;
  const auto* found = std::ranges::find_if(
      kLanguages, [&](const Language& language) { return key == language.code || key == language.name; });
  if (found == std::end(kLanguages)) return std::nullopt;
  return static_cast<int>(found - kLanguages);
}

std::vector<std::string> listed_languages(std::string_view option) {
  return option == "auto" ? std::vector<std::string>() : list_items(option);
}

void check_language(std::string_view option) {
  for (const std::string& language : listed_languages(option)) {
    if (!find_language(language)) fail<OptionError>("unknown language '{}'", language);
  }
}

}  // namespace hearth::speech
