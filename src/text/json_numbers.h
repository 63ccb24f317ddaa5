#pragma once

#include <optional>

#include "text/grammar.h"

namespace hearth::text {

struct NumberRange {
  std::optional<double> least;
  std::optional<double> most;
  bool excludes_least = false;
  bool excludes_most = false;
};

/// JSON numbers of up to 15 digits before the point. With a bound, they have no exponent and lie between whole numbers
/// that are within the bounds. A range that leaves none is an OptionError.
Grammar::Symbol add_json_number(Grammar& grammar, const NumberRange& range, bool whole);

}  // namespace hearth::text
