#pragma once

#include <string>
#include <string_view>

namespace hearth::speech {

/// Replaces each broken character with U+FFFD.
std::string valid_utf8(std::string_view bytes);

std::string_view trimmed(std::string_view text);

}  // namespace hearth::speech
