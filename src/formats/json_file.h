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

template <typename Value>
Value value_or(const nlohmann::json& object, std::string_view key, const Value& fallback) {
  return member(object, key).is_null() ? fallback : member(object, key).get<Value>();
}

[[noreturn]] void fail_invalid_json(const std::filesystem::path& path, const nlohmann::json::exception& error);

}  // namespace hearth::formats
