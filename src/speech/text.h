#pragma once

#include <string>
#include <string_view>

#include "formats/valid_utf8.h"

namespace hearth::speech {

using formats::valid_utf8;

std::string_view trimmed(std::string_view text);

}  // namespace hearth::speech
