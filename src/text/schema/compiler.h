#pragma once

#include <functional>

#include "text/schema/schema_set.h"

namespace hearth::text::schema {

/// Is told of a keyword that is malformed or cannot be enforced, as in "'properties/day/enum' is empty". Unless it
/// throws, that keyword is left out.
using OnBadKeyword = std::function<void(const std::string& problem)>;

/// Reads a JSON schema of any draft from 4 on into `set`. An OptionError if it is too large, or refers to itself with
/// nothing in between.
Schema& compile(const Json& document, SchemaSet& set, const OnBadKeyword& on_bad_keyword);

}  // namespace hearth::text::schema
