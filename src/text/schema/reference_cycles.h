#pragma once

#include <span>

#include "text/schema/schema.h"

namespace hearth::text::schema {

/// An OptionError if a schema leads back to itself, or through too many others, without going into a member of the
/// value. Validating any value would then recurse without end, or too deep.
void check_reference_cycles(std::span<const Schema* const> schemas);

}  // namespace hearth::text::schema
