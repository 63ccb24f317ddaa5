#pragma once

#include <string>
#include <string_view>

namespace hearth::formats {

/// Replaces each broken character with U+FFFD.
std::string valid_utf8(std::string_view bytes);

}  // namespace hearth::formats
