#include "text/schema/compiler.h"

#include <charconv>

#include "base/fail.h"
#include "text/schema/reference_cycles.h"

namespace hearth::text::schema {
namespace {

/// A schema's JSON, and where it is.
struct Source {
  Source operator[](std::size_t index) const { return {&json->at(index), resource, inner_path(std::to_string(index))}; }
  std::string inner_path(const std::string& step) const { return path.empty() ? step : path + '/' + step; }

  const Json* json;
  /// What "#" means here: the nearest schema with an "$id", or else the document.
  const Json* resource;
  std::string path;
};

/// What is wrong with one keyword. The message leaves out its subject, as in "must be a number".
class BadKeyword : public Error {
 public:
  using Error::Error;
};

void require(bool holds, std::string_view kind) {
  if (!holds) fail<BadKeyword>("must be {}", kind);
}

Number read_number(const Json& value) {
  require(value.is_number(), "a number");
  return value.get<Number>();
}

std::size_t read_count(const Json& value) {
  require(value.is_number() && value >= 0, "a count");
  return static_cast<std::size_t>(std::min(value.get<double>(), 1e15));
}

std::string read_text(const Json& value) {
  require(value.is_string(), "a string");
  return value;
}

Pattern read_pattern(const std::string& source) try { return Pattern(source); } catch (const OptionError& error) {
  throw BadKeyword(error.what());
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16);
      at += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

void read_types(const Json& names, Schema& schema) {
  static const std::map<std::string, std::bitset<kTypeCount>> kTypes = {
      {"null", 1U << kNull},     {"boolean", 1U << kFalse | 1U << kTrue},
      {"number", 1U << kNumber}, {"integer", 1U << kNumber},
      {"string", 1U << kString}, {"array", 1U << kArray},
      {"object", 1U << kObject}};
  std::bitset<kTypeCount> types;
  // A single name iterates as a list of one.
  for (const Json& name : names) {
    if (!kTypes.contains(read_text(name))) fail<BadKeyword>("has the unknown type {}", name.dump());
    types |= kTypes.at(name);
  }
  require(types.any(), "one or more types");
  schema.types = types;
  schema.number.is_integer = types[kNumber] && std::ranges::count(names, Json("number")) == 0;
}

/// Each of these readers gives false for a keyword that is not its own.
bool read_number_keyword(const std::string& key, const Json& value, const Json& siblings, NumberRules& rules) {
  const bool is_min = key == "minimum" || key == "exclusiveMinimum";
  if (key == "multipleOf") {
    require(read_number(value) > 0, "above 0");
    rules.multiple_of = read_number(value);
  } else if (!is_min && key != "maximum" && key != "exclusiveMaximum") {
    return false;
  } else if (!value.is_boolean()) {
    // In draft 4 the exclusive keywords are flags on the others.
    const char* flag = is_min ? "exclusiveMinimum" : "exclusiveMaximum";
    const NumberRules::Bound given{read_number(value), key == flag || siblings.value(flag, Json()) == true};
    NumberRules next = rules;
    NumberRules::Bound& bound = is_min ? next.min : next.max;
    if (given.value == bound.value ? given.is_exclusive : (given.value > bound.value) == is_min) bound = given;
    if (next.is_empty()) fail<BadKeyword>("leaves no number");
    rules = next;
  }
  return true;
}

bool read_count_keyword(const std::string& key, const Json& value, Schema& schema) {
  static const std::map<std::string, CountRange Schema::*> kRanges = {{"Length", &Schema::length},
                                                                      {"Items", &Schema::item_count},
                                                                      {"Properties", &Schema::property_count},
                                                                      {"Contains", &Schema::contained}};
  if ((!key.starts_with("min") && !key.starts_with("max")) || !kRanges.contains(key.substr(3))) return false;
  CountRange& range = schema.*kRanges.at(key.substr(3));
  CountRange next = range;
  (key.starts_with("min") ? next.min : next.max) = read_count(value);
  constexpr std::size_t kLargestMinimum = 10'000;
  if (next.min > kLargestMinimum) fail<BadKeyword>("must be at most {}", kLargestMinimum);
  if (next.min > next.max && &range != &schema.contained) fail<BadKeyword>("puts the minimum above the maximum");
  range = next;
  return true;
}

class Compiler {
 public:
  Compiler(SchemaSet& set, const OnBadKeyword& on_bad_keyword) : set_(set), on_bad_keyword_(on_bad_keyword) {}

  Schema& run(const Json& document) {
    if (!document.is_object() && !document.is_boolean())
      fail<OptionError>("a schema must be an object, not {}", document.type_name());
    Schema& root = *subschema({&document, &document});
    // A list of work and not recursion, since references can make a long chain.
    while (!unread_.empty()) {
      Source source = std::move(unread_.front());
      unread_.pop_front();
      read(std::move(source));
    }
    std::vector<const Schema*> all;
    all.reserve(schemas_.size());
    for (const auto& [json, schema] : schemas_) all.push_back(schema);
    check_reference_cycles(all);
    return root;
  }

 private:
  Schema* subschema(Source source) {
    require(source.json->is_object() || source.json->is_boolean(), "a schema, or made of schemas");
    if (schemas_.contains(source.json)) return schemas_.at(source.json);
    Schema* schema = *source.json == false ? &set_.add_false() : &set_.add();
    schemas_[source.json] = schema;
    if (source.json->is_object()) unread_.push_back(std::move(source));
    return schema;
  }

  std::vector<const Schema*> subschemas(const Source& list) {
    require(list.json->is_array(), "a list of schemas");
    std::vector<const Schema*> schemas;
    schemas.reserve(list.json->size());
    for (std::size_t index = 0; index < list.json->size(); ++index) schemas.push_back(subschema(list[index]));
    return schemas;
  }

  void read(Source source) {
    const Json& json = *source.json;
    if (json.contains("$id") && json["$id"].is_string() && !read_text(json["$id"]).starts_with('#'))
      source.resource = &json;
    Schema& schema = *schemas_.at(&json);
    for (const auto& [key, value] : json.items()) {
      const Source given{&value, source.resource, source.inner_path(key)};
      try {
        read_number_keyword(key, value, json, schema.number) || read_count_keyword(key, value, schema) ||
            read_value_keyword(key, value, schema) || read_array_keyword(key, given, json, schema) ||
            read_object_keyword(key, given, schema) || read_combining_keyword(key, given, json, schema);
      } catch (const BadKeyword& error) {
        on_bad_keyword_(std::format("'{}' {}", given.path, error.what()));
      }
    }
  }

  bool read_value_keyword(const std::string& key, const Json& value, Schema& schema) {
    if (key == "type") {
      read_types(value, schema);
    } else if (key == "const") {
      schema.all_of.push_back(&set_.add_enum(Json::array({value})));
    } else if (key == "enum") {
      require(value.is_array() && !value.empty(), "a list of one or more values");
      schema.all_of.push_back(&set_.add_enum(value));
    } else if (key == "pattern") {
      schema.patterns.push_back(read_pattern(read_text(value)));
    } else if (key == "format" && value.is_string()) {
      if (auto pattern = Pattern::of_format(read_text(value))) schema.patterns.push_back(std::move(*pattern));
    } else {
      return false;
    }
    return true;
  }

  bool read_array_keyword(const std::string& key, const Source& given, const Json& siblings, Schema& schema) {
    if (key == "prefixItems" || (key == "items" && given.json->is_array())) {
      schema.prefix_items = subschemas(given);
    } else if (key == "items" || (key == "additionalItems" && siblings.value("items", Json()).is_array())) {
      schema.items = subschema(given);
    } else if (key == "contains") {
      schema.contains = subschema(given);
    } else if (key == "uniqueItems") {
      schema.unique_items = *given.json == true;
    } else {
      return false;
    }
    return true;
  }

  void read_required(const Json& names, Schema& schema) {
    require(names.is_array() && std::ranges::all_of(names, &Json::is_string), "a list of names");
    for (const std::string name : names) set_.add_characters(*schema.required.insert(name).first);
    schema.lists_keys |= !names.empty();
  }

  bool read_object_keyword(const std::string& key, const Source& given, Schema& schema) {
    if (key == "required") {
      // Draft 3 had it as a flag on each property, and some writers still do.
      if (!given.json->is_boolean()) read_required(*given.json, schema);
    } else if (key == "additionalProperties") {
      schema.additional_properties = subschema(given);
    } else if (key == "propertyNames") {
      schema.property_names = subschema(given);
    } else if (key == "properties" || key == "patternProperties" || key == "dependencies" ||
               key == "dependentRequired" || key == "dependentSchemas") {
      schema.lists_keys |= key == "properties";
      require(given.json->is_object(), "an object");
      for (const auto& [name, value] : given.json->items())
        read_named(key, name, {&value, given.resource, given.inner_path(name)}, schema);
    } else {
      return false;
    }
    return true;
  }

  /// One entry of a keyword that maps names to schemas.
  void read_named(const std::string& key, const std::string& name, const Source& given, Schema& schema) try {
    set_.add_characters(name);
    if (key == "properties") {
      // A property whose schema is malformed is still a property.
      schema.properties[name] = &anything_;
      schema.properties[name] = subschema(given);
    } else if (key == "patternProperties") {
      schema.pattern_properties.emplace_back(read_pattern(name), subschema(given));
    } else if (given.json->is_array()) {
      Schema& others = set_.add();
      read_required(*given.json, others);
      schema.dependents.emplace_back(name, &others);
    } else {
      schema.dependents.emplace_back(name, subschema(given));
    }
  } catch (const BadKeyword& error) {
    on_bad_keyword_(std::format("'{}' {}", given.path, error.what()));
  }

  Schema* referenced(const Source& given) try {
    const std::string target = read_text(*given.json);
    if (target != "#" && !target.starts_with("#/"))
      fail<BadKeyword>("refers to '{}', which is outside it or not a JSON pointer", target);
    const std::string pointer = percent_decoded(target.substr(1));
    const Json& json = given.resource->at(Json::json_pointer(pointer));
    return subschema({&json, given.resource, pointer.empty() ? "" : pointer.substr(1)});
  } catch (const Json::exception&) {
    fail<BadKeyword>("refers to {}, which is not there", given.json->dump());
  }

  bool read_combining_keyword(const std::string& key, const Source& given, const Json& siblings, Schema& schema) {
    static const std::map<std::string, const Schema * Schema::*> kSingle = {
        {"not", &Schema::negated}, {"if", &Schema::condition}, {"then", &Schema::then}, {"else", &Schema::otherwise}};
    static const std::map<std::string, std::vector<const Schema*> Schema::*> kLists = {
        {"allOf", &Schema::all_of}, {"anyOf", &Schema::any_of}, {"oneOf", &Schema::one_of}};
    if (key == "$ref") {
      schema.reference = referenced(given);
    } else if (kSingle.contains(key)) {
      schema.*kSingle.at(key) = subschema(given);
    } else if (kLists.contains(key)) {
      require(!given.json->empty(), "a list of one or more schemas");
      std::ranges::copy(subschemas(given), std::back_inserter(schema.*kLists.at(key)));
    } else if (key == "unevaluatedProperties" || key == "unevaluatedItems") {
      read_unevaluated(key, given, siblings, schema);
    } else if (key == "$dynamicRef" || key == "$recursiveRef") {
      fail<BadKeyword>("cannot be enforced");
    } else {
      return false;
    }
    return true;
  }

  /// With no other schema beside them, these keywords mean "additionalProperties" and "items".
  void read_unevaluated(const std::string& key, const Source& given, const Json& siblings, Schema& schema) {
    const bool is_for_items = key == "unevaluatedItems";
    const char* counterpart = is_for_items ? "items" : "additionalProperties";
    if (*given.json == true || (siblings.contains(counterpart) && !siblings[counterpart].is_array())) return;
    for (const char* other :
         {"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "contains", "additionalItems"}) {
      if (siblings.contains(other)) fail<BadKeyword>("cannot be enforced beside '{}'", other);
    }
    (is_for_items ? schema.items : schema.additional_properties) = subschema(given);
  }

  SchemaSet& set_;
  const OnBadKeyword& on_bad_keyword_;
  const Schema& anything_ = set_.add();
  std::map<const Json*, Schema*> schemas_;
  std::deque<Source> unread_;
};

}  // namespace

Schema& compile(const Json& document, SchemaSet& set, const OnBadKeyword& on_bad_keyword) {
  return Compiler(set, on_bad_keyword).run(document);
}

}  // namespace hearth::text::schema
