#include "formats/jinja/builtins.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "formats/jinja/strings.h"

namespace hearth::formats::jinja {
namespace {

Value pairs_of(const Value& mapping) {
  List pairs;
  for (const Value& key : mapping.items()) pairs.emplace_back(List{key, get_item(mapping, key)});
  return pairs;
}

Arguments after(const Arguments& arguments, std::size_t skipped) {
  const List& all = arguments.positional;
  return {{all.begin() + std::min(skipped, all.size()), all.end()}, arguments.named};
}

/// "a.b" goes down two levels.
Value attribute_of(Value value, const Value& path) {
  if (!path.is<std::string>()) return path.is<Undefined>() ? value : get_item(value, path);
  for (const Value& key : call_string_method(path.string(), "split", {{Value(".")}})->items())
    value = get_item(value, key);
  return value;
}

Value selected(const Value& value, const std::string& name, const Arguments& arguments) {
  const std::size_t test_at = name.ends_with("attr") ? 1 : 0;
  const Value test = arguments.get(test_at, "");
  List kept;
  for (const Value& item : value.items()) {
    const Value tested = test_at == 1 ? attribute_of(item, arguments.get(0, "")) : item;
    const bool holds =
        test.is<Undefined>() ? tested.truth() : apply_test(tested, test.string(), after(arguments, test_at + 1));
    if (holds == name.starts_with("select")) kept.push_back(item);
  }
  return kept;
}

Value mapped(const Value& value, const Arguments& arguments) {
  List results;
  for (const Value& item : value.items()) {
    const Value result = arguments.positional.empty()
                             ? attribute_of(item, arguments.get(0, "attribute"))
                             : apply_filter(item, arguments.positional[0].string(), after(arguments, 1));
    results.push_back(result.is<Undefined>() ? arguments.get(kMaxItems, "default", result) : result);
  }
  return results;
}

Value sorted(List items, const Value& attribute, bool reversed) {
  const auto key = [&](const Value& item) {
    const Value found = attribute_of(item, attribute);
    return found.is<std::string>() ? Value(lower_case(found.string())) : found;
  };
  std::stable_sort(items.begin(), items.end(),
                   [&](const Value& a, const Value& b) { return reversed ? key(b) < key(a) : key(a) < key(b); });
  return items;
}

Value as_json(const Value& value, const Arguments& arguments) {
  JsonStyle style{.sort_keys = arguments.get(3, "sort_keys").truth(),
                  .ascii = arguments.get(0, "ensure_ascii").truth()};
  if (const Value indent = arguments.get(1, "indent"); indent.is<Integer>()) {
    style.indent = std::clamp<Integer>(indent.integer(), 0, 64);
    style.item_separator = ",";
  }
  if (const Value separators = arguments.get(2, "separators"); separators.truth()) {
    style.item_separator = get_item(separators, Integer{0}).string();
    style.key_separator = get_item(separators, Integer{1}).string();
  }
  return to_json(value, style);
}

Value indented(const Value& value, const Arguments& arguments) {
  const Value width = arguments.get(0, "width", Integer{4});
  const std::string margin = (width.is<Integer>() ? apply_operator("*", " ", width) : width).string();
  List lines = call_string_method(value.text(), "split", {{Value("\n")}})->items();
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (at == 0 ? arguments.get(1, "first").truth() : lines[at].truth()) lines[at] = margin + lines[at].string();
  }
  return *call_string_method("\n", "join", {{Value(lines)}});
}

double as_number(const Value& value) {
  if (value.is_number()) return value.number();
  const std::string digits = trim(value.text());
  double number = 0;
  return std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr == digits.data() + digits.size()
             ? number
             : 0;
}

std::optional<Value> filter_items(const Value& value, const std::string& name, const Arguments& arguments) {
  if (name == "select" || name == "reject" || name == "selectattr" || name == "rejectattr")
    return selected(value, name, arguments);
  if (name == "map") return mapped(value, arguments);
  if (name == "list") return value.items();
  if (name == "items") return pairs_of(value);
  if (name == "dictsort") return sorted(pairs_of(value).items(), Integer{0}, false);
  if (name == "sort") return sorted(value.items(), arguments.get(2, "attribute"), arguments.get(0, "reverse").truth());
  if (name == "first" || name == "last") return get_item(value.items(), Integer{name == "first" ? 0 : -1});
  if (name == "min" || name == "max") return get_item(sorted(value.items(), {}, name == "max"), Integer{0});
  if (name == "reverse") return get_slice(value, nullptr, nullptr, Integer{-1});
  if (name == "length" || name == "count") {
    return Integer{value.is<std::string>() ? std::ssize(characters(value.string())) : std::ssize(value.items())};
  }
  if (name == "join") {
    const Value parts = mapped(value, {.named = {{"attribute", arguments.get(1, "attribute")}}});
    return call_string_method(arguments.get(0, "d").text(), "join", {{parts}});
  }
  return std::nullopt;
}

Value range(const Arguments& arguments) {
  constexpr std::size_t kLongest = 100'000;
  const bool has_start = arguments.positional.size() > 1;
  const Integer end = arguments.get(has_start ? 1 : 0, "").integer();
  const Value step = arguments.get(2, "", Integer{1});
  List numbers;
  for (Value at = has_start ? arguments.positional[0] : Integer{0};
       step.integer() > 0 ? at.integer() < end : at.integer() > end; at = apply_operator("+", at, step)) {
    if (numbers.size() == kLongest) fail("it makes a range of over {} numbers", kLongest);
    numbers.push_back(at);
  }
  return numbers;
}

Value format_now(const Arguments& arguments) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 256> text{};
  return std::string(text.data(), std::strftime(text.data(), text.size(), arguments.get(0, "format").string().c_str(),
                                                ::localtime_r(&now, &local)));
}

}  // namespace

Value call_method(const Value& object, const std::string& name, const Arguments& arguments) {
  if (object.is<std::string>()) {
    if (auto result = call_string_method(object.string(), name, arguments)) return *result;
  } else if (object.is<Entries>()) {
    if (name == "items") return pairs_of(object);
    if (name == "keys") return object.items();
    if (name == "values") return mapped(pairs_of(object), {.named = {{"attribute", Integer{1}}}});
    if (name == "get") {
      const Value found = get_item(object, arguments.get(0, ""));
      return found.is<Undefined>() ? arguments.get(1, "", nullptr) : found;
    }
  }
  object.fail_kind(std::format("something with the method '{}'", name));
}

Value apply_filter(const Value& value, const std::string& name, const Arguments& arguments) {
  if (auto result = filter_items(value, name, arguments)) return *result;
  if (name == "tojson") return as_json(value, arguments);
  if (name == "string" || name == "safe") return value.text();
  if (name == "indent") return indented(value, arguments);
  if (name == "float") return as_number(value);
  if (name == "int") return static_cast<Integer>(std::fmin(std::fmax(as_number(value), -0x1p53), 0x1p53));
  if (name == "abs") return value < Integer{0} ? apply_operator("-", Integer{0}, value) : value;
  if (name == "default" || name == "d") {
    const bool absent = arguments.get(1, "boolean").truth() ? !value.truth() : value.is<Undefined>();
    return absent ? arguments.get(0, "default_value", "") : value;
  }
  if (name == "trim") return *call_string_method(value.text(), "strip", arguments);
  if (name == "upper" || name == "lower" || name == "title" || name == "capitalize" || name == "replace") {
    return *call_string_method(value.text(), name, arguments);
  }
  fail("there is no filter '{}'", name);
}

bool apply_test(const Value& value, const std::string& name, const Arguments& arguments) {
  static const std::map<std::string, std::string> kOperators = {
      {"eq", "=="}, {"equalto", "=="}, {"==", "=="}, {"ne", "!="}, {"!=", "!="},
      {"lt", "<"},  {"le", "<="},      {"gt", ">"},  {"ge", ">="}, {"in", "in"}};
  const Value other = arguments.get(0, "");
  if (kOperators.contains(name)) return apply_operator(kOperators.at(name), value, other).truth();
  if (name == "defined" || name == "undefined") return value.is<Undefined>() == (name == "undefined");
  if (name == "true" || name == "false") return value.is<bool>() && value.truth() == (name == "true");
  if (name == "odd" || name == "even") return apply_operator("%", value, Integer{2}).truth() == (name == "odd");
  if (name == "divisibleby") return !apply_operator("%", value, other).truth();
  if (name == "sameas") return value == other && value.is<bool>() == other.is<bool>();
  if (name == "none") return value.is<std::nullptr_t>();
  if (name == "boolean") return value.is<bool>();
  if (name == "integer") return value.is<Integer>();
  if (name == "float") return value.is<double>();
  if (name == "number") return value.is_number();
  if (name == "string") return value.is<std::string>();
  if (name == "mapping") return value.is<Entries>();
  if (name == "iterable" || name == "sequence") return value.is<std::string, List, Entries, Undefined>();
  fail("there is no test '{}'", name);
}

Entries global_functions() {
  const auto make_namespace = [](const Arguments& arguments) -> Value {
    return Namespace{std::make_shared<Entries>(*Value(arguments.named).as<Entries>())};
  };
  const auto raise = [](const Arguments& arguments) -> Value { throw Error(arguments.get(0, "message").text()); };
  return {{"range", Function(range)},
          {"namespace", Function(make_namespace)},
          {"dict", Function([](const Arguments& arguments) -> Value { return arguments.named; })},
          {"raise_exception", Function(raise)},
          {"strftime_now", Function(format_now)}};
}

}  // namespace hearth::formats::jinja
