#pragma once

#include "text/schema/partial_json.h"

namespace hearth::text::schema {

/// Validates JSON that is still being written, in three-valued logic. A whole value's verdict is JSON Schema's own, and
/// an open one is invalid only if no way of finishing it is valid.
///
/// In a tool's parameters, and under PartialJson::be_strict, an object whose schemas list keys may have no others,
/// unless one of them says what others may be.
class Validator {
 public:
  explicit Validator(const Schema& root) : root_(root) {}

  bool may_be_valid(const PartialJson& json);
  /// Keywords' worth of work so far.
  std::size_t work() const { return work_; }
  /// Whether a pattern for which Pattern::names_rare_characters holds has judged an open string.
  bool has_met_rare_characters() const { return has_met_rare_characters_; }

 private:
  /// What the schemas of the innermost object say of the key that is being written.
  struct KeyListing {
    bool lists_keys = false;
    bool lists_this_key = false;
    bool describes_others = false;
    bool is_signature = false;
  };

  Verdict check(const Schema& schema, const Instance& instance);
  Verdict check_cached(const Schema& schema, const Instance& instance);
  Verdict check_whole(const Schema* schema, const Value& value);
  /// For the member that `container` is writing.
  Verdict check_open_member(const Schema* schema, const Instance& container);
  Verdict check_combined(const Schema& schema, const Instance& instance);
  Verdict check_one_of(const Schema& schema, const Instance& instance);
  Verdict check_string(const Schema& schema, const Instance& instance);
  Verdict check_array(const Schema& schema, const Instance& instance);
  Verdict check_contains(const Schema& schema, const Instance& instance);
  Verdict check_object(const Schema& schema, const Instance& instance);
  Verdict check_members(const Schema& schema, const Value& container);
  template <typename CheckValue>
  Verdict check_property(const Schema& schema, std::string_view key, const CheckValue& check_value);
  bool may_be_key(const Schema& schema, const Instance& object);
  bool may_match(const Pattern& pattern, std::string_view prefix);
  void note_listing(const Schema& schema, const Instance& object);

  const Schema& root_;
  KeyListing listing_;
  std::size_t work_ = 0;
  bool has_met_rare_characters_ = false;
};

}  // namespace hearth::text::schema
