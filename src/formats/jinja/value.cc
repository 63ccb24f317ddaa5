#include "formats/jinja/value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "formats/bpe.h"
#include "formats/jinja/strings.h"

namespace hearth::formats::jinja {
namespace {

constexpr int kDeepest = 100;

std::string float_text(double number) {
  const bool fixed = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 64> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number,
                                                      fixed ? std::chars_format::fixed : std::chars_format::scientific)
                                            .ptr);
  return fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

}  // namespace

Value::Value(std::string text) : weight_(1 + text.size()) {
  if (text.size() > kMaxTextBytes) fail("it makes a text of over {} bytes", kMaxTextBytes);
  data_ = std::make_shared<const std::string>(std::move(text));
}

Value::Value(List items) {
  if (items.size() > kMaxItems) fail("it makes a list of over {} items", kMaxItems);
  for (const Value& item : items) contain(item);
  data_ = std::make_shared<const List>(std::move(items));
}

Value::Value(Entries entries) {
  for (const auto& [key, item] : entries) contain(item);
  data_ = std::make_shared<const Entries>(std::move(entries));
}

Value::Value(Namespace space) : data_(std::move(space)), depth_(kDeepest) {}

void Value::check_nestable() const {
  if (depth_ >= kDeepest) fail("it nests a namespace, or values over {} deep", kDeepest);
}

void Value::contain(const Value& item) {
  item.check_nestable();
  depth_ = std::max(depth_, item.depth_ + 1);
  weight_ += item.weight_;
  if (weight_ > kMaxTextBytes) fail("it makes a value of over {} bytes", kMaxTextBytes);
}

Value Value::from_json(const nlohmann::ordered_json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<Integer>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return nullptr;
  List items;
  Entries entries;
  for (const auto& [key, item] : json.items()) {
    json.is_array() ? items.push_back(from_json(item)) : entries.push_back({key, from_json(item)});
  }
  return json.is_array() ? Value(std::move(items)) : Value(std::move(entries));
}

void Value::fail_kind(std::string_view wanted) const {
  if (const auto* undefined = as<Undefined>()) fail("'{}' is undefined", undefined->name);
  constexpr std::array kKinds = {"",         "none",   "a boolean", "an integer",  "a float",
                                 "a string", "a list", "a mapping", "a namespace", "a function"};
  fail("expected {}, not {}", wanted, kKinds.at(data_.index()));
}

Integer Value::integer() const {
  if (!is<bool, Integer>()) fail_kind("an integer");
  return is<bool>() ? static_cast<Integer>(*as<bool>()) : *as<Integer>();
}

double Value::number() const { return is<double>() ? *as<double>() : static_cast<double>(integer()); }

const std::string& Value::string() const {
  if (!is<std::string>()) fail_kind("a string");
  return *as<std::string>();
}

List Value::items() const {
  if (is<List>()) return *as<List>();
  List items;
  if (const auto* entries = as<Entries>()) {
    for (const auto& [key, item] : *entries) items.emplace_back(key);
  } else if (is<std::string>()) {
    if (string().size() > kMaxItems) fail("it loops over a text of over {} bytes", kMaxItems);
    for (const std::string_view character : characters(string())) items.emplace_back(std::string(character));
  } else if (!is<Undefined>()) {
    fail_kind("something to loop over");
  }
  return items;
}

bool Value::truth() const {
  if (is_number()) return number() != 0;
  if (is<std::string, List, Entries>()) return weight_ > 1;
  return !is<Undefined, std::nullptr_t>();
}

std::string Value::text() const { return is<std::string>() ? string() : is<Undefined>() ? "" : repr(); }

std::string Value::repr() const {
  if (is<std::string>()) return string_repr(string());
  if (is<bool>()) return truth() ? "True" : "False";
  if (is<Integer>()) return std::to_string(integer());
  if (is<double>()) return float_text(number());
  if (is<std::nullptr_t>()) return "None";
  std::string inner;
  if (const auto* items = as<List>()) {
    for (const Value& item : *items) inner += (inner.empty() ? "" : ", ") + item.repr();
    return '[' + inner + ']';
  }
  if (!is<Entries>()) fail_kind("something to print");
  for (const auto& [key, item] : *as<Entries>())
    inner += (inner.empty() ? "" : ", ") + string_repr(key) + ": " + item.repr();
  return '{' + inner + '}';
}

bool Value::operator==(const Value& other) const {
  if (is_number() && other.is_number()) return number() == other.number();
  if (data_.index() != other.data_.index()) return false;
  if (is<std::string>()) return string() == other.string();
  if (is<List>()) return *as<List>() == *other.as<List>();
  if (!is<Entries>()) return is<Undefined, std::nullptr_t>();
  return as<Entries>()->size() == other.as<Entries>()->size() &&
         std::ranges::all_of(*as<Entries>(), [&](const auto& entry) {
           const Value* theirs = find_entry(*other.as<Entries>(), entry.first);
           return theirs != nullptr && *theirs == entry.second;
         });
}

bool Value::operator<(const Value& other) const {
  if (is<List>() && other.is<List>())
    return std::ranges::lexicographical_compare(*as<List>(), *other.as<List>(), std::less());
  return is<std::string>() ? string() < other.string() : number() < other.number();
}

const Value* find_entry(const Entries& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &Entries::value_type::first);
  return found == entries.end() ? nullptr : &found->second;
}

void set_entry(Entries& entries, const std::string& key, Value value) {
  const auto found = std::ranges::find(entries, key, &Entries::value_type::first);
  if (found == entries.end()) return entries.push_back({key, std::move(value)});
  found->second = std::move(value);
}

Value Arguments::get(std::size_t index, std::string_view name, const Value& fallback) const {
  if (index < positional.size()) return positional[index];
  const Value* found = find_entry(named, name);
  return found != nullptr ? *found : fallback;
}

std::string to_json(const Value& value, const JsonStyle& style, int level) {
  if (value.is<std::string>()) {
    require_utf8(value.string());
    return nlohmann::json(value.string()).dump(-1, ' ', style.ascii);
  }
  if (value.is<bool>()) return value.truth() ? "true" : "false";
  if (value.is<std::nullptr_t>()) return "null";
  if (value.is_number()) return value.repr();
  if (!value.is<List, Entries>()) value.fail_kind("something to write as JSON");

  const auto new_line = [&](int depth) { return style.indent ? '\n' + std::string(*style.indent * depth, ' ') : ""; };
  List items = value.items();
  if (value.is<Entries>() && style.sort_keys) std::sort(items.begin(), items.end());
  std::string inner;
  for (const Value& item : items) {
    inner += (inner.empty() ? "" : style.item_separator) + new_line(level + 1) + to_json(item, style, level + 1);
    if (value.is<Entries>())
      inner += style.key_separator + to_json(*find_entry(*value.as<Entries>(), item.string()), style, level + 1);
    if (inner.size() > kMaxTextBytes) fail("it makes a text of over {} bytes", kMaxTextBytes);
  }
  if (!inner.empty()) inner += new_line(level);
  return value.is<List>() ? '[' + inner + ']' : '{' + inner + '}';
}

}  // namespace hearth::formats::jinja
