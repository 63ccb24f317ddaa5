#pragma once

#include <bitset>
#include <limits>
#include <map>
#include <set>
#include <vector>

#include "text/schema/numbers.h"
#include "text/schema/pattern.h"

namespace hearth::text::schema {

/// JSON's types. The two booleans are apart, so that a set of types can stand for either one.
enum Type { kNull, kFalse, kTrue, kNumber, kString, kArray, kObject, kTypeCount };

struct CountRange {
  bool is_free() const { return min == 0 && max == CountRange().max; }

  std::size_t min = 0;
  std::size_t max = std::numeric_limits<std::size_t>::max();
};

/// One schema's keywords, which all hold together. A null pointer is an absent keyword.
struct Schema {
  bool allows_nothing() const { return types.none(); }

  std::bitset<kTypeCount> types = ~0ULL;
  NumberRules number;

  CountRange length;
  std::vector<Pattern> patterns;
  /// The strings of an "enum" or a "const".
  std::optional<std::set<std::string, std::less<>>> strings;

  CountRange item_count;
  std::vector<const Schema*> prefix_items;
  const Schema* items = nullptr;
  bool unique_items = false;
  const Schema* contains = nullptr;
  CountRange contained{.min = 1};

  CountRange property_count;
  std::map<std::string, const Schema*, std::less<>> properties;
  std::vector<std::pair<Pattern, const Schema*>> pattern_properties;
  const Schema* additional_properties = nullptr;
  const Schema* property_names = nullptr;
  std::set<std::string, std::less<>> required;
  /// Each holds for an object that has its key.
  std::vector<std::pair<std::string, const Schema*>> dependents;
  /// Whether it has "properties" or "required", if only an empty one.
  bool lists_keys = false;
  /// A tool's parameters. A function has no arguments but those that it lists.
  bool is_signature = false;

  const Schema* reference = nullptr;
  std::vector<const Schema*> all_of;
  std::vector<const Schema*> any_of;
  std::vector<const Schema*> one_of;
  const Schema* negated = nullptr;
  const Schema* condition = nullptr;
  const Schema* then = nullptr;
  const Schema* otherwise = nullptr;
};

}  // namespace hearth::text::schema
