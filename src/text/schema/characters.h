#pragma once

#include <optional>
#include <string_view>

namespace hearth::text::schema {

/// The code points that some bytes can still turn out to spell.
struct CharacterRange {
  char32_t first = 0;
  char32_t last = 0;
  /// The bytes are all there, and spell `first`.
  bool is_whole = false;
};

/// For the first bytes of one character in a JSON string, in UTF-8 or as an escape. Nothing if no character starts so.
/// Half of a surrogate pair is no character.
std::optional<CharacterRange> characters_starting(std::string_view bytes);

}  // namespace hearth::text::schema
