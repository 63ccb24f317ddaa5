#include "speech/parakeet/scripts.h"

#include <algorithm>
#include <array>

#include "speech/code_points.h"

namespace hearth::speech {

std::optional<Script> script_of_letter(char32_t letter) {
  if (!is_letter_point(letter)) return std::nullopt;
  // Unicode's blocks, with their supplements and extensions.
  const auto within = [letter](char32_t first, char32_t last) { return letter >= first && letter <= last; };
  if (within(0x41, 0x7A) || within(0xC0, 0x24F) || within(0x1E00, 0x1EFF)) return Script::latin;
  if (within(0x370, 0x3FF) || within(0x1F00, 0x1FFF)) return Script::greek;
  if (within(0x400, 0x52F)) return Script::cyrillic;
  return std::nullopt;
}

std::span<const std::string_view> parakeet_v3_languages() {
  static constexpr std::array<std::string_view, 25> kCodes = {"bg", "cs", "da", "de", "el", "en", "es", "et", "fi",
                                                              "fr", "hr", "hu", "it", "lt", "lv", "mt", "nl", "pl",
                                                              "pt", "ro", "ru", "sk", "sl", "sv", "uk"};
  return kCodes;
}

Script script_of_language(std::string_view language) {
  if (language == "bg" || language == "ru" || language == "uk") return Script::cyrillic;
  return language == "el" ? Script::greek : Script::latin;
}

BannedTokens tokens_of_other_scripts(std::span<const std::string> pieces, std::string_view language) {
  const Script script = script_of_language(language);
  const auto is_foreign = [script](char32_t point) { return script_of_letter(point).value_or(script) != script; };
  BannedTokens banned(pieces.size());
  for (std::size_t id = 0; id < pieces.size(); ++id) {
    banned[id] = std::ranges::any_of(to_code_points(pieces[id]), is_foreign);
  }
  return banned;
}

}  // namespace hearth::speech
