#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace hearth::speech {

struct Language {
  std::string_view code;
  /// In English and lower case.
  std::string_view name;
};

/// Every language that some recognizer knows. Add new ones at the end: the first 100 are in the order of Whisper's
/// language tokens.
std::span<const Language> languages();

/// The index in languages() of a code, a name or a tag with a region ("de", "German", "pt_BR"), in any letter case.
std::optional<int> find_language(std::string_view code_or_name);

/// Throws OptionError unless `option` is a language that some model knows, "auto" or empty.
void check_language(std::string_view option);

}  // namespace hearth::speech
