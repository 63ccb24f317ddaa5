#pragma once

#include "formats/jinja/value.h"

// What a template can do to values. An unknown name is an Error.

namespace hearth::formats::jinja {

Value apply_operator(std::string_view name, const Value& left, const Value& right);
/// Undefined if it is not there.
Value get_item(const Value& object, const Value& key);
Value get_slice(const Value& object, const Value& start, const Value& stop, const Value& step);
Value call_method(const Value& object, const std::string& name, const Arguments& arguments);
Value apply_filter(const Value& value, const std::string& name, const Arguments& arguments);
bool apply_test(const Value& value, const std::string& name, const Arguments& arguments);

/// jinja2's functions, and the two that transformers adds.
Entries global_functions();

}  // namespace hearth::formats::jinja
