#pragma once

#include <optional>
#include <span>

#include "c_api/call.h"
#include "hearth/model_options.h"

namespace hearth::c_api {

/// A JSON object whose keys must all be read.
class Options {
 public:
  /// A null pointer is an empty object.
  explicit Options(const char* text);
  explicit Options(Json object);

  /// Leaves `field` as it is if the key is absent or null.
  template <typename T>
  void read(const char* key, T& field) {
    const Json value = take(key);
    if (value.is_null()) return;
    try {
      value.get_to(field);
      // The library would turn a fraction into an integer, and a large integer into another.
      if (std::is_integral_v<T> && Json(field) != value) refuse(key, value);
    } catch (const Json::type_error&) {
      refuse(key, value);
    }
  }

  template <typename T>
  void read(const char* key, std::optional<T>& field) {
    if (object_.contains(key) && !object_[key].is_null()) return read(key, field.emplace());
    take(key);
  }

  /// `names` are in the order of the enumerators.
  template <typename Enum>
  void choose(const char* key, Enum& field, std::span<const std::string_view> names) {
    if (const auto index = choice(key, names)) field = static_cast<Enum>(*index);
  }
  std::optional<int> choice(const char* key, std::span<const std::string_view> names);
  std::vector<Options> objects(const char* key);

  /// Throws OptionError if a key is left.
  void finish() const;

 private:
  Json take(const char* key);
  [[noreturn]] static void refuse(const char* key, const Json& value);

  Json object_;
};

/// Throws OptionError if the text is not JSON.
Json parse_json(const char* text);

/// Calls `load` with options whose callbacks reach `events` only until it returns. Later warnings go to standard error.
void load_with_events(const char* text, const Events& events, const std::function<void(const ModelOptions&)>& load);

}  // namespace hearth::c_api
