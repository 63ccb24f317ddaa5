#pragma once

#include <optional>

#include "text/grammar.h"

namespace hearth::text {

struct NumberRange {
  std::optional<double> min;
  std::optional<double> max;
  bool excludes_min = false;
  bool excludes_max = false;
};

/// JSON numbers of up to 15 digits before the point. With a bound, they have no exponent and lie between whole numbers
/// that are within the bounds. A range that leaves none is an OptionError.
Grammar::Symbol add_json_number(Grammar& grammar, const NumberRange& range, bool whole);

}  // namespace hearth::text
