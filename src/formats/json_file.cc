#include "formats/json_file.h"

#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/mapping.h"
#include "formats/file_kind.h"

namespace hearth::formats {

nlohmann::json read_json_object(const std::filesystem::path& path) {
  const Mapping file = Mapping::of_file(path);
  reject_foreign_file(path, file.text());
  return parse_json_object(path, file.text());
}

nlohmann::json parse_json_object(const std::filesystem::path& path, std::string_view text) {
  try {
    nlohmann::json value = nlohmann::json::parse(text);
    if (!value.is_object()) fail("{}: expected a JSON object, found {}", path.string(), value.type_name());
    return value;
  } catch (const nlohmann::json::exception& error) {
    fail_invalid_json(path, error);
  }
}

nlohmann::json read_json_object_if_present(const std::filesystem::path& path) {
  return is_present(path) ? read_json_object(path) : nlohmann::json::object();
}

const nlohmann::json& member(const nlohmann::json& object, std::string_view key) {
  static const nlohmann::json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

int to_int(const nlohmann::json& value) {
  const auto number = value.get<double>();
  if (number != std::trunc(number) || std::abs(number) > std::numeric_limits<int>::max()) {
    throw nlohmann::json::out_of_range::create(406, value.dump() + " is not a whole number in range", nullptr);
  }
  return static_cast<int>(number);
}

void fail_invalid_json(const std::filesystem::path& path, const nlohmann::json::exception& error) {
  // Leaves out the library's tag in front, and its quotation of the input, which may be long or not text.
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find(' ') + 1);
  fail("{}: invalid JSON: {}", path.string(), cause.substr(0, cause.find("; last read")));
}

}  // namespace hearth::formats
