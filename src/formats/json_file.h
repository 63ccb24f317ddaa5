#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>

namespace hearth::formats {

nlohmann::json read_json_object(const std::filesystem::path& path);

/// An empty object where there is no such file.
nlohmann::json read_json_object_if_present(const std::filesystem::path& path);

/// `text` is all or part of the file at `path`.
nlohmann::json parse_json_object(const std::filesystem::path& path, std::string_view text);

/// Null if `object` is not an object or lacks the key.
const nlohmann::json& member(const nlohmann::json& object, std::string_view key);

/// The library's own conversion wraps a number that is too large. This throws its kind of exception instead.
int to_int(const nlohmann::json& value);

template <typename Value>
Value value_or(const nlohmann::json& object, std::string_view key, const Value& fallback) {
  const nlohmann::json& value = member(object, key);
  if (value.is_null()) return fallback;
  if constexpr (std::is_same_v<Value, int>) {
    return to_int(value);
  } else {
    return value.get<Value>();
  }
}

[[noreturn]] void fail_invalid_json(const std::filesystem::path& path, const nlohmann::json::exception& error);

}  // namespace hearth::formats
