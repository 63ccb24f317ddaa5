#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace hearth::text {

using Json = nlohmann::ordered_json;

/// An OptionError, which calls it `what`, if it is not JSON or is nested too deep.
Json parse_json(std::string_view text, std::string_view what);

}  // namespace hearth::text
