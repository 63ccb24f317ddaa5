#include "text/schema/schema_set.h"

#include <utf8proc.h>

#include "base/fail.h"

namespace hearth::text::schema {

SchemaSet::SchemaSet() {
  // The likeliest come first, since a search stops at the first that fits.
  add_characters("0etaoinsrhld_ -1@.:");
  for (char c = '!'; c <= '~'; ++c) add_characters({&c, 1});
  add_characters("\t\né");
}

Schema& SchemaSet::add() {
  constexpr std::size_t kMaxSchemas = 50'000;
  if (schemas_.size() == kMaxSchemas) fail<OptionError>("the schema is too large: it has over {} parts", kMaxSchemas);
  return schemas_.emplace_back();
}

Schema& SchemaSet::add_false() {
  Schema& schema = add();
  schema.types.reset();
  return schema;
}

void SchemaSet::add_characters(std::string_view text) {
  utf8proc_int32_t character = 0;
  for (utf8proc_ssize_t size = 0; !text.empty(); text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1))) {
    size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    if (size > 0 && in_alphabet_.insert(character).second) alphabet_ += static_cast<char32_t>(character);
  }
}

Schema& SchemaSet::add_enum(const Json& values) {
  Schema& whole = add();
  // Strings share one sorted set, so that thousands of them cost one search.
  Schema& scalars = add();
  scalars.types.reset();
  scalars.strings.emplace();
  whole.any_of.push_back(&scalars);
  for (const Json& value : values) {
    if (value.is_structured()) {
      whole.any_of.push_back(&add_container(value));
    } else if (value.is_number()) {
      Schema& number = add();
      number.types.reset().set(kNumber);
      number.number.min = number.number.max = {value.get<Number>()};
      number.number.is_integer = value.is_number_integer();
      whole.any_of.push_back(&number);
    } else if (value.is_string()) {
      scalars.types.set(kString);
      add_characters(*scalars.strings->insert(value.get<std::string>()).first);
    } else {
      scalars.types.set(value.is_null() ? kNull : value == true ? kTrue : kFalse);
    }
  }
  return whole;
}

Schema& SchemaSet::add_container(const Json& value) {
  Schema& schema = add();
  schema.types.reset().set(value.is_array() ? kArray : kObject);
  schema.item_count = {value.size(), value.size()};
  schema.additional_properties = &add_false();
  for (const auto& [key, member] : value.items()) {
    const Schema* only = &add_enum(Json::array({member}));
    if (value.is_array()) {
      schema.prefix_items.push_back(only);
    } else {
      schema.properties[key] = only;
      schema.required.insert(key);
      add_characters(key);
    }
  }
  return schema;
}

}  // namespace hearth::text::schema
