#include "serve/ollama/keep_alive.h"

#include <charconv>
#include <cmath>
#include <map>

#include "serve/refusal.h"

namespace hearth::serve {
namespace {

/// In seconds. Not a number if the text is no duration.
double parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> kUnits = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"", 1},
                                                            {"s", 1},     {"m", 60},    {"h", 3600}};
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  double seconds = text.empty() ? NAN : 0;
  while (!text.empty()) {
    double count = NAN;
    const char* first = text.data();
    const auto [end, error] = std::from_chars(first, first + text.size(), count, std::chars_format::fixed);
    text.remove_prefix(end - first);
    const auto unit = kUnits.find(text.substr(0, text.find_first_of("0123456789.")));
    if (error != std::errc() || unit == kUnits.end()) return NAN;
    seconds += count * unit->second;
    text.remove_prefix(unit->first.size());
  }
  return is_negative ? -seconds : seconds;
}

}  // namespace

std::optional<std::chrono::seconds> read_keep_alive(const Fields& fields) {
  const Json& given = fields.raw("keep_alive");
  if (given.is_null() || given == Json("")) return std::nullopt;
  const double seconds = given.is_number()   ? given.get<double>()
                         : given.is_string() ? parse_duration(given.get<std::string>())
                                             : NAN;
  if (std::isnan(seconds))
    refuse({400, "invalid_value", "keep_alive"}, "'keep_alive' must be seconds or a duration such as \"5m\", not {}",
           to_text(given));
  if (seconds < 0 || seconds > static_cast<double>(kForEver.count())) return kForEver;
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::duration<double>(seconds));
}

}  // namespace hearth::serve
