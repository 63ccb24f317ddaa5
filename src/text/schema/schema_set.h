#pragma once

#include <deque>

#include "text/json.h"
#include "text/schema/schema.h"

namespace hearth::text::schema {

/// Owns schemas, which point at each other.
class SchemaSet {
 public:
  SchemaSet();
  SchemaSet(const SchemaSet&) = delete;

  /// One that allows every value, to be filled in.
  Schema& add();
  /// One that allows no value.
  Schema& add_false();
  /// One that allows only these values.
  Schema& add_enum(const Json& values);
  /// Adds a key's or a value's characters to the alphabet.
  void add_characters(std::string_view text);

  /// Printable ASCII, a sample of other text, and every character that a key or a value in the schemas has.
  const std::u32string& alphabet() const { return alphabet_; }

 private:
  Schema& add_container(const Json& value);

  std::deque<Schema> schemas_;
  std::u32string alphabet_;
  std::set<char32_t> in_alphabet_;
};

}  // namespace hearth::text::schema
