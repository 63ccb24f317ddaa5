#include "serve/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "formats/valid_utf8.h"
#include "serve/refusal.h"

namespace hearth::serve {
namespace {

constexpr int kDeepest = 64;
constexpr int kMaxValues = 100'000;
/// Keys that keep their order are searched one by one.
constexpr int kMaxKeys = 2000;

/// A parsed value takes fifty times the bytes of its text, and copying one recurses.
void check_size(std::string_view json, std::string_view what) {
  std::vector<int> open_keys = {0};
  int values = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') quoted = !quoted;
    if (c == '\\') ++at;
    if (quoted) continue;
    if (c == '[' || c == '{') open_keys.push_back(0);
    if ((c == ']' || c == '}') && open_keys.size() > 1) open_keys.pop_back();
    if (c == ':' && ++open_keys.back() > kMaxKeys)
      refuse({413, "too_large"}, "{} has an object of over {} keys", what, kMaxKeys);
    if (open_keys.size() > kDeepest + 1)
      refuse({.code = "invalid_json"}, "{} is JSON nested over {} deep", what, kDeepest);
    if (c == ',' && ++values > kMaxValues) refuse({413, "too_large"}, "{} has over {} values", what, kMaxValues);
  }
}

[[noreturn]] void refuse_value(const std::string& name, std::string_view wanted, const Json& value) {
  refuse({.code = "invalid_value", .param = name}, "'{}' must be {}, not {}", name, wanted, value.dump());
}

}  // namespace

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Fields Fields::parse(std::string_view json, std::string_view what) {
  check_size(json, what);
  Fields fields;
  try {
    fields.values_ = Json::parse(json);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    refuse({.code = "invalid_json"}, "{} is not valid JSON: {}", what, cause.substr(cause.find("] ") + 2));
  }
  if (!fields.values_.is_object()) refuse({.code = "invalid_json"}, "{} must be a JSON object", what);
  return fields;
}

Fields Fields::of(Json object) {
  Fields fields;
  fields.values_ = std::move(object);
  return fields;
}

void Fields::add_form_field(std::string name, std::string_view value) {
  is_form_ = true;
  if (name.ends_with("[]")) name.resize(name.size() - 2);
  if (formats::valid_utf8(value) != value) refuse({.code = "invalid_value", .param = name}, "'{}' is not UTF-8", name);
  // A browser sends the fields that were left blank.
  if (!value.empty()) values_[name].push_back(value);
  if (values_.size() > kMaxKeys) refuse({413, "too_large"}, "the form has over {} different fields", kMaxKeys);
}

const Json& Fields::raw(const std::string& name) const {
  static const Json absent;
  const auto found = values_.find(name);
  return found == values_.end() ? absent : *found;
}

const Json& Fields::single(const std::string& name) const { return is_form_ ? raw(name).back() : raw(name); }

std::optional<std::string> Fields::text(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  if (!single(name).is_string()) refuse_value(name, "text", single(name));
  return single(name).get<std::string>();
}

std::string Fields::required_text(const std::string& name) const {
  std::string value = text(name).value_or("");
  if (value.empty()) refuse({.code = "missing_required_parameter", .param = name}, "'{}' is missing", name);
  return value;
}

std::string Fields::choice(const std::string& name, const std::vector<std::string>& choices) const {
  std::string value = text(name).value_or(choices.front());
  if (std::ranges::count(choices, value) == 0) refuse_value(name, "one of " + Json(choices).dump(), value);
  return value;
}

std::optional<double> Fields::number(const std::string& name, double min, double max) const {
  if (!has(name)) return std::nullopt;
  const Json& value = single(name);
  double number = value.is_number() ? value.get<double>() : NAN;
  if (is_form_) {
    const std::string digits = trim(value.get<std::string>());
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, number).ptr != end) number = NAN;
  }
  if (!(number >= min && number <= max)) refuse_value(name, std::format("a number from {} to {}", min, max), value);
  return number;
}

std::optional<int> Fields::integer(const std::string& name, int min, int max) const {
  const std::optional<double> value = number(name, min, max);
  if (!value) return std::nullopt;
  if (*value != std::floor(*value)) refuse_value(name, "a whole number", single(name));
  return static_cast<int>(*value);
}

std::optional<bool> Fields::flag(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const Json& value = single(name);
  if (value.is_boolean()) return value.get<bool>();
  const std::string word = is_form_ ? lower_case(trim(value.get<std::string>())) : "";
  if (word == "true" || word == "1" || word == "yes" || word == "y" || word == "on") return true;
  if (word == "false" || word == "0" || word == "no" || word == "n" || word == "off") return false;
  refuse_value(name, "true or false", value);
}

std::vector<std::string> Fields::list(const std::string& name) const {
  if (!has(name)) return {};
  const Json& value = raw(name);
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string)) {
    refuse_value(name, "a list of texts", value);
  }
  return value.get<std::vector<std::string>>();
}

Fields Fields::object(const std::string& name) const {
  Fields inner;
  if (!has(name)) return inner;
  if (!raw(name).is_object()) refuse_value(name, "an object", raw(name));
  inner.values_ = raw(name);
  return inner;
}

std::vector<Fields> Fields::objects(const std::string& name) const {
  const Json& value = raw(name);
  if (has(name) && !(value.is_array() && std::ranges::all_of(value, &Json::is_object)))
    refuse_value(name, "a list of objects", value);
  std::vector<Fields> all;
  for (const Json& each : value) all.emplace_back().values_ = each;
  return all;
}

}  // namespace hearth::serve
