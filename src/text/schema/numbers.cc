#include "text/schema/numbers.h"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <string>

namespace hearth::text::schema {
namespace {

/// 0.3 is a multiple of 0.1, though their doubles do not divide.
bool is_multiple(Number number, Number step) {
  if (step == std::floor(step)) return std::fmod(number, step) == 0;
  const auto is_whole = [](Number value) {
    return std::abs(value - std::round(value)) <= 2 * DBL_EPSILON * std::abs(value);
  };
  // A double cannot tell whether a quotient beyond this is whole.
  constexpr Number kLargestQuotient = 0x1p46;
  if (std::abs(number / step) <= kLargestQuotient) return is_whole(number / step);
  return number == std::floor(number) && is_whole(1 / step);
}

/// Whether the rules allow a number from `first` up to, but not including, `end`.
bool allows_some(const NumberRules& rules, Number first, Number end) {
  if (rules.allows(first)) return true;
  first = std::max(first, rules.min.value);
  const Number step = rules.multiple_of > 0 ? rules.multiple_of : rules.is_integer ? 1 : 0;
  if (step == 0) return first < end && (first < rules.max.value || rules.allows(first));
  // An integer may be several fractional steps away.
  constexpr int kStepsToTry = 12;
  for (int count = 0; count < kStepsToTry; ++count) {
    const Number exact = (std::floor(first / step) + count) * step;
    const Number number = step == std::floor(step) ? exact : static_cast<double>(std::round(exact * 1e12L) / 1e12L);
    if (number >= end) return false;
    if (number >= first && rules.allows(number)) return true;
  }
  return false;
}

Number integer_of(std::string_view digits) {
  Number value = 0;
  for (const char digit : digits) value = digit == '.' ? value : 10 * value + (digit - '0');
  return value;
}

}  // namespace

Number number_of(std::string_view text) {
  if (text.find_first_of(".eE") == std::string_view::npos)
    return text.starts_with('-') ? -integer_of(text.substr(1)) : integer_of(text);
  double value = NAN;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

bool NumberRules::is_empty() const {
  return min.value > max.value || (min.value == max.value && (min.is_exclusive || max.is_exclusive));
}

bool NumberRules::allows(Number number) const {
  return (min.is_exclusive ? number > min.value : number >= min.value) &&
         (max.is_exclusive ? number < max.value : number <= max.value) &&
         (!is_integer || number == std::floor(number)) && (multiple_of == 0 || is_multiple(number, multiple_of));
}

bool NumberRules::may_follow(std::string_view prefix) const {
  if (prefix.find_first_of("eE") != std::string_view::npos) return true;
  if (prefix.starts_with('-')) {
    const NumberRules mirrored{{-max.value, max.is_exclusive}, {-min.value, min.is_exclusive}, multiple_of, is_integer};
    return prefix.size() == 1 ? allows_some(mirrored, 0, INFINITY) : mirrored.may_follow(prefix.substr(1));
  }
  const Number digits = integer_of(prefix);
  if (const std::size_t point = prefix.find('.'); point != std::string_view::npos) {
    const Number end = (digits + 1) / std::pow(10.0L, prefix.size() - point - 1);
    return allows_some(*this, number_of(prefix), static_cast<double>(end));
  }
  if (digits == 0) return allows_some(*this, 0, 1);
  Number scale = 1;
  for (std::size_t size = prefix.size(); size < kLongestNumber; ++size) {
    if (digits * scale > max.value) break;
    if (allows_some(*this, digits * scale, (digits + 1) * scale)) return true;
    scale *= 10;
  }
  return false;
}

}  // namespace hearth::text::schema
