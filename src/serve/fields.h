#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hearth::serve {

/// The order of keys helps a reader, and in a schema it is the order of the reply's.
using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8, as a path may have, are replaced.
std::string to_text(const Json& value);

/// The named values that a client sent, as a JSON object or as a form. A value of the wrong kind is a Refusal that
/// names it. Null counts as absent.
class Fields {
 public:
  /// `what` is the text's name in a message.
  static Fields parse(std::string_view json, std::string_view what);
  static Fields of(Json object);

  /// "name[]" and a repeated name both make a list.
  void add_form_field(std::string name, std::string_view value);
  void merge(const Fields& stronger) { values_.update(stronger.values_); }

  bool has(const std::string& name) const { return !raw(name).is_null(); }
  bool is_null(const std::string& name) const { return values_.contains(name) && !has(name); }
  const Json& all() const { return values_; }
  const Json& raw(const std::string& name) const;

  std::optional<std::string> text(const std::string& name) const;
  std::string required_text(const std::string& name) const;
  /// One of `choices`; the first if it is absent.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
  std::optional<double> number(const std::string& name, double min, double max) const;
  std::optional<int> integer(const std::string& name, int min, int max) const;
  std::optional<bool> flag(const std::string& name) const;
  std::vector<std::string> list(const std::string& name) const;
  /// Empty if it is absent.
  Fields object(const std::string& name) const;
  std::vector<Fields> objects(const std::string& name) const;

 private:
  /// Of a form's repeated field, the last.
  const Json& single(const std::string& name) const;

  Json values_ = Json::object();
  bool is_form_ = false;
};

}  // namespace hearth::serve
