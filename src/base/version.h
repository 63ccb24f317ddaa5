#pragma once

#include <string_view>

namespace hearth {

/// The build reads the project's version from here.
constexpr std::string_view kVersion = "0.1.0";

}  // namespace hearth
