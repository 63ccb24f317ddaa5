#include "text/json_numbers.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/fail.h"

namespace hearth::text {
namespace {

using Symbol = Grammar::Symbol;

constexpr double kLargestExact = 999'999'999'999'999;

/// The digits from `low` to `high`, which are equally long.
Symbol digits_between(Grammar& grammar, const std::string& low, const std::string& high) {
  if (low.empty()) return grammar.sequence({});
  const int rest = static_cast<int>(low.size()) - 1;
  const std::string zeros(rest, '0');
  const std::string nines(rest, '9');
  const auto starting = [&](char digit, const std::string& from, const std::string& to) {
    return Grammar::Symbols{grammar.range(digit, digit), digits_between(grammar, from, to)};
  };
  if (low[0] == high[0]) return grammar.sequence(starting(low[0], low.substr(1), high.substr(1)));

  std::vector<Grammar::Symbols> alternatives;
  char first = low[0];
  char last = high[0];
  if (low.substr(1) != zeros) alternatives.push_back(starting(first++, low.substr(1), nines));
  if (high.substr(1) != nines) alternatives.push_back(starting(last--, zeros, high.substr(1)));
  if (first <= last)
    alternatives.push_back({grammar.range(first, last), grammar.repeat(grammar.range('0', '9'), rest, rest)});
  return grammar.choice(alternatives);
}

/// Adds `before`, a whole number from `min` to `max` that is not negative, and `after`.
void add_naturals(Grammar& grammar, std::vector<Grammar::Symbols>& alternatives, Symbol before, double min, double max,
                  Symbol after) {
  if (std::max(min, 0.0) > max) return;
  const std::string low = std::to_string(std::llround(std::max(min, 0.0)));
  const std::string high = std::to_string(std::llround(max));
  std::vector<Grammar::Symbols> lengths;
  for (std::size_t size = low.size(); size <= high.size(); ++size) {
    lengths.push_back({digits_between(grammar, size == low.size() ? low : '1' + std::string(size - 1, '0'),
                                      size == high.size() ? high : std::string(size, '9'))});
  }
  alternatives.push_back({before, grammar.choice(lengths), after});
}

}  // namespace

Symbol add_json_number(Grammar& grammar, const NumberRange& range, bool whole) {
  const double low = std::ceil(std::max(range.min.value_or(-kLargestExact), -kLargestExact));
  const double high = std::floor(std::min(range.max.value_or(kLargestExact), kLargestExact));
  const double lowest = low + (range.excludes_min && low == range.min ? 1 : 0);
  const double highest = high - (range.excludes_max && high == range.max ? 1 : 0);
  const Symbol nothing = grammar.sequence({});
  const Symbol minus = grammar.literal("-");
  const Symbol digit = grammar.range('0', '9');

  std::vector<Grammar::Symbols> alternatives;
  const Symbol zeros =
      whole ? nothing : grammar.optional({grammar.literal("."), grammar.repeat(grammar.literal("0"), 1, 6)});
  add_naturals(grammar, alternatives, nothing, lowest, highest, zeros);
  add_naturals(grammar, alternatives, minus, std::max(1.0, -highest), -lowest, zeros);
  if (!whole) {
    const Symbol fraction = grammar.sequence({grammar.literal("."), grammar.repeat(grammar.literal("0"), 0, 6),
                                              grammar.range('1', '9'), grammar.repeat(digit, 0, 8)});
    add_naturals(grammar, alternatives, nothing, low, high - 1, fraction);
    add_naturals(grammar, alternatives, minus, -high, -low - 1, fraction);
  }
  if (alternatives.empty())
    fail<OptionError>("the schema's range from {} to {} is too narrow to enforce", range.min.value_or(-INFINITY),
                      range.max.value_or(INFINITY));
  const Symbol number = grammar.choice(alternatives);
  if (whole || range.min || range.max) return number;
  return grammar.sequence({number, grammar.optional({grammar.one_of("eE"), grammar.optional({grammar.one_of("+-")}),
                                                     grammar.repeat(digit, 1, 2)})});
}

}  // namespace hearth::text
