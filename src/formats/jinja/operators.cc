#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "formats/jinja/builtins.h"
#include "formats/jinja/strings.h"

namespace hearth::formats::jinja {
namespace {

bool contains(const Value& container, const Value& item) {
  if (container.is<std::string>()) return container.string().find(item.string()) != std::string::npos;
  const List items = container.items();
  return std::find(items.begin(), items.end(), item) != items.end();
}

Value arithmetic(std::string_view name, const Value& left, const Value& right) {
  const double a = left.number();
  const double b = right.number();
  if (b == 0 && (name == "/" || name == "//" || name == "%")) fail("it divides by 0");
  const double result = name == "+"    ? a + b
                        : name == "-"  ? a - b
                        : name == "*"  ? a * b
                        : name == "/"  ? a / b
                        : name == "//" ? std::floor(a / b)
                        : name == "%"  ? a - b * std::floor(a / b)
                                       : std::pow(a, b);
  if (name == "/" || left.is<double>() || right.is<double>() || (name == "**" && b < 0)) return result;
  if (!(std::abs(result) <= 0x1p53)) fail("it makes an integer that is too large");
  return static_cast<Integer>(result);
}

Value repeated(const Value& value, Integer times) {
  Value result = value.is<List>() ? Value(List()) : Value("");
  // By doubling, so that a huge count soon meets the limit on sizes.
  for (Value power = value; times > 0; times /= 2) {
    if (times % 2 == 1) result = apply_operator("+", result, power);
    if (times > 1) power = apply_operator("+", power, power);
  }
  return result;
}

}  // namespace

Value apply_operator(std::string_view name, const Value& left, const Value& right) {
  if (name == "==" || name == "!=") return (left == right) == (name == "==");
  if (name == "<" || name == ">=") return (left < right) == (name == "<");
  if (name == ">" || name == "<=") return (right < left) == (name == ">");
  if (name == "in" || name == "not in") return contains(right, left) == (name == "in");
  if (name == "~") return left.text() + right.text();
  if (name == "+" && left.is<std::string>()) return left.string() + right.string();
  if (name == "+" && left.is<List>() && right.is<List>()) {
    List items = left.items();
    std::ranges::copy(*right.as<List>(), std::back_inserter(items));
    return items;
  }
  if (name == "*" && left.is<std::string, List>()) return repeated(left, right.integer());
  return arithmetic(name, left, right);
}

Value get_item(const Value& object, const Value& key) {
  if (object.is<Undefined>()) object.fail_kind("");
  const Entries* entries = object.is<Namespace>() ? object.as<Namespace>()->entries.get() : object.as<Entries>();
  if (const Value* found = entries != nullptr ? find_entry(*entries, key.text()) : nullptr) return *found;
  if (key.is<Integer>() && object.is<List, std::string>()) {
    const Value list = object.is<List>() ? object : Value(object.items());
    const List& items = *list.as<List>();
    const Integer index = key.integer() + (key.integer() < 0 ? std::ssize(items) : 0);
    if (index >= 0 && index < std::ssize(items)) return items[index];
  }
  return Undefined{key.text()};
}

Value get_slice(const Value& object, const Value& start, const Value& stop, const Value& step) {
  if (!object.is<List, std::string>()) object.fail_kind("a list or a string");
  const List items = object.items();
  const Integer size = std::ssize(items);
  const Integer stride = step.is<std::nullptr_t>() ? 1 : std::clamp(step.integer(), -size - 1, size + 1);
  if (stride == 0) fail("a slice has a step of 0");
  const Integer lowest = stride > 0 ? 0 : -1;
  const Integer highest = size + lowest;
  const auto bound = [&](const Value& given, Integer fallback) {
    if (given.is<std::nullptr_t>()) return fallback;
    return std::clamp(given.integer() + (given.integer() < 0 ? size : 0), lowest, highest);
  };
  List part;
  const Integer end = bound(stop, stride > 0 ? highest : lowest);
  for (Integer at = bound(start, stride > 0 ? lowest : highest); stride > 0 ? at < end : at > end; at += stride) {
    part.push_back(items[at]);
  }
  return object.is<List>() ? Value(part) : *call_string_method("", "join", {{Value(part)}});
}

}  // namespace hearth::formats::jinja
