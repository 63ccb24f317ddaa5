#pragma once

#include <type_traits>

#include "base/fail.h"

namespace hearth {

/// An OptionError if it is outside, or not a number.
template <typename Number>
void check_range(std::string_view name, Number value, std::type_identity_t<Number> lowest,
                 std::type_identity_t<Number> highest) {
  if (!(value >= lowest && value <= highest)) {
    fail<OptionError>("{} must be from {} to {}, not {}", name, lowest, highest, value);
  }
}

}  // namespace hearth
