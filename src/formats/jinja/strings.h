#pragma once

#include <optional>
#include <string_view>

#include "formats/jinja/value.h"

namespace hearth::formats::jinja {

std::vector<std::string_view> characters(std::string_view text);

/// As Python writes a string within a list.
std::string string_repr(std::string_view text);

/// Calls one of the methods of Python's strings. Nothing if there is none of that name.
std::optional<Value> call_string_method(const std::string& text, std::string_view name, const Arguments& arguments);

}  // namespace hearth::formats::jinja
