#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hearth::speech {

struct Language {
  std::string_view code;
  /// In English and lower case.
  std::string_view name;
};

/// Every language that some recognizer knows. Add new ones at the end: the first 100 are in the order of Whisper's
/// language tokens.
std::span<const Language> languages();

/// The index in languages() of a code, a name or a tag with a region ("de", "ger", "German", "pt_BR"), in any letter
/// case.
std::optional<int> find_language(std::string_view code_or_name);

/// The languages that an option lists, with commas between them. None for "auto".
std::vector<std::string> listed_languages(std::string_view option);

/// Throws OptionError unless some model knows each language that `option` lists.
void check_language(std::string_view option);

}  // namespace hearth::speech
