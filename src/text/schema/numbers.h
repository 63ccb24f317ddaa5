#pragma once

#include <cmath>
#include <string_view>

namespace hearth::text::schema {

/// Holds every double and every 64-bit integer exactly.
using Number = long double;

/// The most characters in a number's text.
constexpr std::size_t kLongestNumber = 32;

/// The value of a JSON number as a client reads it: an integer exactly, and any other as a double. NaN past a double's
/// range.
Number number_of(std::string_view text);

struct NumberRules {
  struct Bound {
    Number value = 0;
    bool is_exclusive = false;
  };

  bool is_free() const { return std::isinf(min.value) && std::isinf(max.value) && multiple_of == 0 && !is_integer; }
  bool is_empty() const;
  bool allows(Number number) const;
  /// Whether more digits, or none, can make an allowed number of `prefix`. An exponent is not counted on: a model that
  /// starts "5" for a number up to 1 hardly means "5e-1".
  bool may_follow(std::string_view prefix) const;

  Bound min{-INFINITY};
  Bound max{INFINITY};
  /// 0 for none.
  Number multiple_of = 0;
  bool is_integer = false;
};

}  // namespace hearth::text::schema
