#pragma once

#include <string>
#include <string_view>

namespace hearth::fuzz {

/// Gives the bytes to the parser of that name, which may refuse them with an Error. Any other exception passes through.
void feed_parser(const std::string& name, std::string_view bytes);

}  // namespace hearth::fuzz
