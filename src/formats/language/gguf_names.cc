#include "formats/language/gguf_names.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <tuple>

#include "base/text.h"

namespace hearth::formats {
namespace {

constexpr std::string_view kGgufExtension = ".gguf";
/// A 0 stands for any digit.
constexpr std::string_view kPartSuffix = "-00000-of-00000.gguf";

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

bool has_part_suffix(std::string_view path) {
  const auto fits = [](char given, char wanted) { return wanted == '0' ? is_ascii_digit(given) : given == wanted; };
  return path.size() > kPartSuffix.size() &&
         std::ranges::equal(path.substr(path.size() - kPartSuffix.size()), kPartSuffix, fits);
}

std::string lower_file_name(std::string_view path) { return lower_case(path.substr(path.rfind('/') + 1)); }

}  // namespace

std::vector<std::string> gguf_parts(const std::string& path) {
  if (!has_part_suffix(path)) return {path};
  const int count = std::stoi(path.substr(path.rfind('-') + 1));
  const std::string stem = path.substr(0, path.size() - kPartSuffix.size());
  std::vector<std::string> parts;
  for (int part = 1; part <= count; ++part) parts.push_back(std::format("{}-{:05}-of-{:05}.gguf", stem, part, count));
  return parts.empty() ? std::vector{path} : parts;
}

bool is_projector_name(std::string_view path) {
  const std::string name = lower_file_name(path);
  return name.ends_with(kGgufExtension) && name.find("mmproj") != std::string::npos;
}

bool is_quantisation(std::string_view text) {
  std::string name = lower_case(text);
  if (name.starts_with("ud-")) name.erase(0, 3);
  if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) return false;
  const auto opens = [&](std::string_view prefix) {
    return name.starts_with(prefix) && is_ascii_digit(name[prefix.size()]);
  };
  return name == "f16" || name == "fp16" || name == "bf16" || name == "f32" ||
         std::ranges::any_of(std::initializer_list<std::string_view>{"q", "iq", "tq", "mxfp", "nvfp"}, opens);
}

std::string quantisation_in_name(const std::string& path) {
  std::string name = lower_file_name(path);
  if (!name.ends_with(kGgufExtension)) return "";
  name.resize(name.size() - (has_part_suffix(name) ? kPartSuffix : kGgufExtension).size());
  // The longest ending that is one, so that UD-Q4_K_XL is not taken for Q4_K_XL.
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool starts_word = at == 0 || name[at - 1] == '-' || name[at - 1] == '.' || name[at - 1] == '_';
    if (!starts_word || !is_quantisation(name.substr(at))) continue;
    name = replaced(name.substr(at), "fp16", "f16");
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    return name;
  }
  return "";
}

std::optional<std::string> closest_projector(const std::vector<std::string>& projectors, std::string_view model) {
  if (projectors.empty()) return std::nullopt;
  const std::string model_name = lower_file_name(model);
  return std::ranges::max(projectors, {}, [&](const std::string& path) {
    const std::string name = replaced(lower_file_name(path), "mmproj-", "");
    const auto shared = std::ranges::mismatch(name, model_name).in1 - name.begin();
    // A letter or two in common are chance.
    return std::tuple(shared < 4 ? 0 : shared, quantisation_in_name(path) == "F16");
  });
}

}  // namespace hearth::formats
