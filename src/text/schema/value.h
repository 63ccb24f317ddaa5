#pragma once

#include <memory>
#include <unordered_map>

#include "text/schema/schema.h"

namespace hearth::text::schema {

/// Of a value that is still being written: whether it is invalid however it goes on, valid however it goes on, or
/// neither. In this order, "and" is the minimum and "or" the maximum.
enum class Verdict { invalid, undecided, valid };

using VerdictCache = std::unordered_map<const Schema*, Verdict>;

/// A JSON value, or the finished part of one. It is never changed, so the tokens that are tried at one step share it.
struct Value {
  const Value* find(std::string_view name) const;
  /// JSON Schema's equality, in which 1 is 1.0 and keys have no order.
  bool operator==(const Value& other) const;
  /// This array or object, and one more member.
  std::shared_ptr<const Value> with(std::shared_ptr<const Value> member) const;

  Type type = kNull;
  /// A string's characters, or a number as it is spelt.
  std::string text;
  /// Its own, where it is a member of an object.
  std::string key;
  std::vector<std::shared_ptr<const Value>> members;
  bool has_equal_items = false;

  /// On the value as a whole, and on its members alone. They keep the cost of a token from growing with the reply.
  mutable VerdictCache verdicts;
  mutable VerdictCache member_verdicts;
};

/// A value as far as it has been written.
struct Instance {
  /// How far an open array or object has come with a member that is not in `value` yet.
  enum class Stage { none, partial_key, whole_key, value };

  std::size_t size() const { return value->members.size() + (stage == Stage::none ? 0 : 1); }
  bool has_key(std::string_view name) const {
    return value->find(name) != nullptr || (stage >= Stage::whole_key && key == name);
  }

  const Value* value = nullptr;
  bool is_open = false;
  Stage stage = Stage::none;
  std::string_view key;
  /// Null until the value's first byte.
  const Instance* member = nullptr;
  /// Whether the key or the number that is being written began under PartialJson::be_strict.
  bool is_strict = false;
  mutable VerdictCache verdicts;
};

}  // namespace hearth::text::schema
