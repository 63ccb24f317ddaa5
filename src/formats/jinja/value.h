#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <variant>
#include <vector>

// The values of a template, which behave as Python's do. Only a namespace can be changed.

namespace hearth::formats::jinja {

constexpr std::size_t kMaxTextBytes = 32 << 20;
constexpr std::size_t kMaxItems = 1 << 20;

class Value;
using List = std::vector<Value>;
using Entries = std::vector<std::pair<std::string, Value>>;
using Integer = std::int64_t;

struct Arguments;
using Function = std::function<Value(const Arguments&)>;

struct Undefined {
  std::string name;
};
struct Namespace {
  std::shared_ptr<Entries> entries;
};

class Value {
 public:
  Value(Undefined undefined = {}) : data_(std::move(undefined)) {}
  Value(std::nullptr_t) : data_(nullptr) {}
  Value(bool flag) : data_(flag) {}
  Value(Integer number) : data_(number) {}
  Value(double number) : data_(number) {}
  Value(std::string text);
  Value(const char* text) : Value(std::string(text)) {}
  Value(List items);
  Value(Entries entries);
  Value(Namespace space);
  Value(Function function) : data_(std::make_shared<const Function>(std::move(function))) {}
  static Value from_json(const nlohmann::ordered_json& json);

  /// Null if it is of another kind.
  template <typename Kind>
  const Kind* as() const {
    if constexpr (std::is_scalar_v<Kind> || std::is_same_v<Kind, Undefined> || std::is_same_v<Kind, Namespace>) {
      return std::get_if<Kind>(&data_);
    } else {
      const auto* shared = std::get_if<std::shared_ptr<const Kind>>(&data_);
      return shared != nullptr ? shared->get() : nullptr;
    }
  }
  template <typename... Kinds>
  bool is() const {
    return ((as<Kinds>() != nullptr) || ...);
  }
  bool is_number() const { return is<bool, Integer, double>(); }

  // These fail for a value of the wrong kind.
  Integer integer() const;
  double number() const;
  const std::string& string() const;
  /// What a loop goes through: items, keys or characters.
  List items() const;
  [[noreturn]] void fail_kind(std::string_view wanted) const;

  bool truth() const;
  /// Python's str() and repr().
  std::string text() const;
  std::string repr() const;
  bool operator==(const Value& other) const;
  bool operator<(const Value& other) const;

  /// Fails if a container may not hold it.
  void check_nestable() const;

 private:
  std::variant<Undefined, std::nullptr_t, bool, Integer, double, std::shared_ptr<const std::string>,
               std::shared_ptr<const List>, std::shared_ptr<const Entries>, Namespace, std::shared_ptr<const Function>>
      data_;
  /// Bounded, so that no walk over a value can exhaust the stack or go on for ever.
  int depth_ = 0;
  std::size_t weight_ = 1;
  void contain(const Value& item);
};

const Value* find_entry(const Entries& entries, std::string_view key);
void set_entry(Entries& entries, const std::string& key, Value value);

struct Arguments {
  /// By its place or its name, else `fallback`.
  Value get(std::size_t index, std::string_view name, const Value& fallback = {}) const;

  List positional;
  Entries named;
};

/// As Python's json.dumps() writes it.
struct JsonStyle {
  std::optional<int> indent;
  std::string item_separator = ", ";
  std::string key_separator = ": ";
  bool sort_keys = false;
  bool ascii = false;
};
std::string to_json(const Value& value, const JsonStyle& style = {}, int level = 0);

}  // namespace hearth::formats::jinja
