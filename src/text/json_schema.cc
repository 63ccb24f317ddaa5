#include "text/json_schema.h"

#include <algorithm>

#include "base/fail.h"
#include "text/json_numbers.h"

namespace hearth::text {
namespace {

using Symbol = Grammar::Symbol;
using Alternatives = std::vector<Grammar::Symbols>;

/// One character within a string: well-formed UTF-8, or an escape that is not half of a surrogate pair.
Symbol add_character(Grammar& grammar) {
  ByteSet plain = ~ByteSet() << ' ' & ~ByteSet() >> 128;
  plain.reset('"').reset('\\');
  const Symbol tail = grammar.range(0x80, 0xBF);
  const Symbol hex = grammar.one_of("0123456789abcdefABCDEF");
  const Symbol code =
      grammar.choice({{grammar.one_of("0123456789abcefABCEF"), hex}, {grammar.one_of("dD"), grammar.range('0', '7')}});
  const Symbol escape = grammar.choice({{grammar.one_of("\"\\/bfnrt")}, {grammar.literal("u"), code, hex, hex}});
  return grammar.choice({{grammar.bytes(plain)},
                         {grammar.literal("\\"), escape},
                         {grammar.range(0xC2, 0xDF), tail},
                         {grammar.range(0xE0, 0xE0), grammar.range(0xA0, 0xBF), tail},
                         {grammar.one_of("\xE1\xE2\xE3\xE4\xE5\xE6\xE7\xE8\xE9\xEA\xEB\xEC\xEE\xEF"), tail, tail},
                         {grammar.range(0xED, 0xED), grammar.range(0x80, 0x9F), tail},
                         {grammar.range(0xF0, 0xF0), grammar.range(0x90, 0xBF), tail, tail},
                         {grammar.range(0xF1, 0xF3), tail, tail, tail}});
}

/// The least and the most, which is -1 for no limit.
std::pair<int, int> counts_of(const Json& schema, const char* min_key, const char* max_key) {
  // A limit of more than this is kept by stopping short of it.
  constexpr double kMaxCounted = 10'000;
  const double min = schema.value(min_key, 0.0);
  const double max = schema.value(max_key, -1.0);
  if (min < 0 || min > kMaxCounted || (schema.contains(max_key) && max < min)) {
    fail<OptionError>("the schema's '{}' must be from 0 to {}, and at most its '{}'", min_key, kMaxCounted, max_key);
  }
  return {min, std::min(max, kMaxCounted)};
}

NumberRange range_of(const Json& schema) {
  NumberRange range;
  if (schema.contains("minimum")) range.min = schema["minimum"].get<double>();
  if (schema.contains("maximum")) range.max = schema["maximum"].get<double>();
  if (const double bound = schema.value("exclusiveMinimum", NAN); bound >= range.min.value_or(-INFINITY)) {
    range.min = bound;
    range.excludes_min = true;
  }
  if (const double bound = schema.value("exclusiveMaximum", NAN); bound <= range.max.value_or(INFINITY)) {
    range.max = bound;
    range.excludes_max = true;
  }
  return range;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what) try {
  constexpr int kDeepest = 64;
  return Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) fail<OptionError>("{} is nested over {} deep", what, kDeepest);
    return true;
  });
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  fail<OptionError>("{} is not valid JSON: {}", what, cause.substr(cause.find("] ") + 2));
}

JsonRules::JsonRules(Grammar& grammar, Unenforced unenforced)
    : grammar_(grammar),
      unenforced_(unenforced),
      space_(grammar.choice(
          {{}, {grammar.literal(" ")}, {grammar.literal("\n"), grammar.repeat(grammar.one_of(" \t"), 0, 20)}})),
      comma_(grammar.sequence({grammar.literal(","), space_})),
      colon_(grammar.sequence({grammar.literal(":"), space_})),
      character_(add_character(grammar)),
      any_(grammar.declare()) {
  for (const char* type : {"object", "array", "string", "number", "boolean", "null"}) {
    grammar.add_alternative(any_, {of_type(type, Json::object())});
  }
}

Symbol JsonRules::add(const Json& schema) try {
  root_ = &schema;
  references_.clear();
  const Symbol whole = reference("#");
  // One at a time, so that a long chain of references does not recurse.
  while (!undefined_.empty()) {
    const std::string pointer = std::move(undefined_.back());
    undefined_.pop_back();
    grammar_.add_alternative(references_.at(pointer), {value(root_->at(Json::json_pointer(pointer.substr(1))))});
  }
  return whole;
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  fail<OptionError>("the schema is not valid: {}", cause.substr(cause.find("] ") + 2));
}

Symbol JsonRules::reference(const std::string& pointer) {
  if (!pointer.starts_with('#')) fail<OptionError>("the schema refers to '{}', which is outside it", pointer);
  if (!references_.contains(pointer)) {
    references_[pointer] = grammar_.declare();
    undefined_.push_back(pointer);
  }
  return references_[pointer];
}

void JsonRules::check_keywords(const Json& schema) const {
  if (unenforced_ == Unenforced::ignore) return;
  for (const char* keyword :
       {"pattern", "patternProperties", "propertyNames", "not", "if", "multipleOf", "uniqueItems", "contains",
        "minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "dependencies"}) {
    if (schema.contains(keyword) && schema[keyword] != false)
      fail<OptionError>("the schema's '{}' cannot be enforced", keyword);
  }
  const bool combines =
      schema.contains("anyOf") || schema.contains("oneOf") || schema.contains("allOf") || schema.contains("$ref");
  if (schema.value("allOf", Json()).size() > 1 ||
      (combines && (schema.contains("properties") || schema.contains("required")))) {
    fail<OptionError>("the schema's 'allOf', or 'properties' beside another schema, cannot be enforced");
  }
}

Symbol JsonRules::value(const Json& schema) {
  if (schema == true) return any_;
  if (!schema.is_object()) fail<OptionError>("a schema must be an object, not {}", schema.dump().substr(0, 40));
  check_keywords(schema);
  if (schema.contains("const")) return grammar_.literal(schema["const"].dump());

  Alternatives alternatives;
  if (schema.contains("enum")) {
    for (const Json& each : schema["enum"]) alternatives.push_back({grammar_.literal(each.dump())});
  } else if (schema.contains("properties") && !schema.contains("type")) {
    return object(schema);
  } else if (schema.contains("$ref")) {
    return reference(schema["$ref"]);
  } else if (schema.contains("allOf") && !schema.contains("properties")) {
    return value(schema["allOf"].at(0));
  } else if ((schema.contains("anyOf") || schema.contains("oneOf")) && !schema.contains("properties")) {
    for (const Json& each : schema[schema.contains("anyOf") ? "anyOf" : "oneOf"]) alternatives.push_back({value(each)});
  } else if (schema.contains("type")) {
    // A single name iterates as a list of one.
    for (const std::string type : schema["type"]) alternatives.push_back({of_type(type, schema)});
  } else {
    return schema.contains("items") ? array(schema) : any_;
  }
  if (alternatives.empty()) fail<OptionError>("the schema has an empty list of choices");
  return grammar_.choice(alternatives);
}

Symbol JsonRules::of_type(const std::string& type, const Json& schema) {
  if (type == "object") return object(schema);
  if (type == "array") return array(schema);
  if (type == "number" || type == "integer") return add_json_number(grammar_, range_of(schema), type == "integer");
  if (type == "boolean") return grammar_.choice({{grammar_.literal("true")}, {grammar_.literal("false")}});
  if (type == "null") return grammar_.literal("null");
  if (type != "string")
    return unenforced_ == Unenforced::ignore ? any_
                                             : throw OptionError("the schema has the unknown type '" + type + "'");
  const auto [min, max] = counts_of(schema, "minLength", "maxLength");
  return string(min, max);
}

Symbol JsonRules::string(int min, int max) {
  const Symbol quote = grammar_.literal("\"");
  return grammar_.sequence({quote, grammar_.repeat(character_, min, max), quote});
}

Symbol JsonRules::enclosed(const char* open, Symbol item, int min, int max, const char* close) {
  Alternatives inside;
  if (min == 0) inside.emplace_back();
  if (max != 0)
    inside.push_back({item, grammar_.repeat(grammar_.sequence({comma_, item}), std::max(0, min - 1), max - 1), space_});
  return grammar_.sequence({grammar_.literal(open), space_, grammar_.choice(inside), grammar_.literal(close)});
}

Symbol JsonRules::array(const Json& schema) {
  const Json items = schema.value("prefixItems", schema.value("items", Json(true)));
  const auto [min, max] = counts_of(schema, "minItems", "maxItems");
  if (!items.is_array()) return enclosed("[", value(items), min, max, "]");
  Grammar::Symbols all;
  for (const Json& item : items) {
    if (!all.empty()) all.push_back(comma_);
    all.push_back(value(item));
  }
  return enclosed("[", grammar_.sequence(all), 1, 1, "]");
}

Symbol JsonRules::object(const Json& schema) {
  if (schema.contains("properties") || !schema.value("required", Json()).empty()) return listed(schema);
  const Json values = schema.value("additionalProperties", Json(true));
  if (values == false) return listed(schema);
  return enclosed("{", grammar_.sequence({string(0, -1), colon_, value(values)}), 0, -1, "}");
}

Symbol JsonRules::listed(const Json& schema) {
  Json properties = schema.value("properties", Json::object());
  const auto required = schema.value("required", std::vector<std::string>());
  for (const std::string& name : required) properties.emplace(name, true);

  // From the back: the members that are left, where none has come yet and where some have.
  Symbol rest_at_start = grammar_.sequence({});
  Symbol rest = space_;
  const auto& members = properties.get_ref<const Json::object_t&>();
  for (auto each = members.rbegin(); each != members.rend(); ++each) {
    const Symbol member =
        grammar_.sequence({grammar_.literal(Json(each->first).dump()), colon_, value(each->second), rest});
    const bool needed = std::ranges::count(required, each->first) > 0;
    rest_at_start = needed ? member : grammar_.choice({{member}, {rest_at_start}});
    rest = needed ? grammar_.sequence({comma_, member}) : grammar_.choice({{comma_, member}, {rest}});
  }
  return grammar_.sequence({grammar_.literal("{"), space_, rest_at_start, grammar_.literal("}")});
}

}  // namespace hearth::text
