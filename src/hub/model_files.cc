#include "hub/model_files.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "base/mapping.h"
#include "formats/file_kind.h"
#include "formats/language/gguf_names.h"
#include "formats/language/summary.h"
#include "hub/model_name.h"

namespace hearth::hub {
namespace {

/// Null if the file is not a JSON object or lacks the key.
nlohmann::json json_field(const std::filesystem::path& path, const std::string& key) {
  const auto json = nlohmann::json::parse(Mapping::of_file(path).text(), nullptr, /*allow_exceptions=*/false);
  return json.contains(key) ? json.at(key) : nlohmann::json();
}

/// Empty if the index is damaged or points outside its folder.
std::set<std::string> shard_names(const std::filesystem::path& index) {
  std::set<std::string> shards;
  for (const auto& shard : json_field(index, "weight_map")) {
    if (!shard.is_string() || !stays_inside(shard.get<std::string>())) return {};
    shards.insert(shard.get<std::string>());
  }
  return shards;
}

std::string type_name_in(const std::filesystem::path& config) {
  const nlohmann::json type = json_field(config, "model_type");
  return type.is_string() ? type.get<std::string>() : "";
}

std::filesystem::path config_of(const std::filesystem::path& model) {
  if (model.empty()) return model;
  return (model.extension() == ".safetensors" ? model.parent_path() : model) / kConfigFile;
}

}  // namespace

ModelFiles model_files(const FileSource& source) {
  const std::string index = "model.safetensors.index.json";
  ModelFiles files;
  const auto take = [&](const std::string& name) {
    if (!source.has(name)) return false;
    files.names.push_back(name);
    return true;
  };

  if (!take(kConfigFile)) return {.missing = kConfigFile};
  if (const formats::ModelType* type = formats::find_model_type(type_name_in(source.open(kConfigFile)))) {
    for (const auto& [name, required, alternative] : type->files) {
      if (take(std::string(name)) || (!alternative.empty() && take(std::string(alternative))) || !required) continue;
      return {.missing = std::format("{}{}{}", name, alternative.empty() ? "" : " or ", alternative)};
    }
  }
  if (take("model.safetensors")) return files;
  if (!take(index)) return {.missing = "safetensors weights (model.safetensors or its index)"};
  const std::set<std::string> shards = shard_names(source.open(index));
  if (shards.empty()) return {.missing = index + " that lists shards inside the repository"};
  for (const std::string& shard : shards) {
    if (!take(shard)) return {.missing = shard + ", which its index lists"};
  }
  return files;
}

ModelFiles files_of_choice(const std::set<std::string>& names, const std::string& choice) {
  const auto has_quantisation = [&](const std::string& name) {
    return formats::quantisation_in_name(name) == choice && !formats::is_projector_name(name);
  };
  const auto chosen = names.contains(choice) ? names.find(choice) : std::ranges::find_if(names, has_quantisation);
  if (chosen == names.end())
    return {.missing = (formats::is_quantisation(choice) ? "GGUF file in " : "file ") + choice};
  if (!chosen->ends_with(".gguf") || formats::is_projector_name(*chosen)) return {{*chosen}};

  ModelFiles files;
  std::vector<std::string> projectors;
  std::ranges::copy_if(names, std::back_inserter(projectors), [&](const std::filesystem::path& name) {
    return formats::is_projector_name(name.string()) &&
           name.parent_path() == std::filesystem::path(*chosen).parent_path();
  });
  if (const auto projector = formats::closest_projector(projectors, *chosen)) files.names.push_back(*projector);
  for (const std::string& part : formats::gguf_parts(*chosen)) {
    if (!names.contains(part)) return {.missing = "file " + part};
    if (part != *chosen) files.names.push_back(part);
  }
  files.names.push_back(*chosen);
  return files;
}

std::string model_type_name(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(config_of(path), absent) ? type_name_in(config_of(path)) : "";
}

bool sees_images(const std::filesystem::path& path) {
  std::error_code absent;
  if (path.extension() == ".gguf") return !formats::summarize_language_model(path).projector.empty();
  return std::filesystem::exists(config_of(path), absent) && json_field(config_of(path), "vision_config").is_object();
}

std::optional<ModelKind> model_kind(const std::filesystem::path& path) {
  if (const formats::ModelType* type = formats::find_model_type(model_type_name(path))) return type->kind;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  // A projector and a split file's later parts belong to another file's model.
  if (formats::is_projector_name(path.string()) || formats::gguf_parts(path).front() != path) return std::nullopt;
  const Mapping file = Mapping::of_file(path);
  if (formats::starts_like_ggml(file.text())) return ModelKind::speech;
  return formats::starts_like_gguf(file.text()) ? std::optional(ModelKind::language) : std::nullopt;
}

}  // namespace hearth::hub
