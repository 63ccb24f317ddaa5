#include "hub/model_files.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/mapping.h"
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

std::optional<ModelKind> kind_of_type(const std::string& type) {
  if (type == "whisper") return ModelKind::speech;
  const std::set<std::string> language = {"llama", "qwen2", "qwen3", "gemma3", "gemma3_text", "idefics3"};
  return language.contains(type) ? std::optional(ModelKind::language) : std::nullopt;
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
  take("generation_config.json");
  if (kind_of_type(model_type(source.open(kConfigFile))) == ModelKind::language) {
    if (!take("tokenizer.json")) return {.missing = "tokenizer.json"};
    for (const char* name : {"tokenizer_config.json", "chat_template.jinja", "chat_template.json",
                             "preprocessor_config.json", "processor_config.json"})
      take(name);
  } else if (!take("vocab.json") && !take("tokenizer.json")) {
    return {.missing = "vocab.json or tokenizer.json"};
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

std::string model_type(const std::filesystem::path& config) {
  const nlohmann::json type = json_field(config, "model_type");
  return type.is_string() ? type.get<std::string>() : "";
}

bool sees_images(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::exists(config_of(path), absent) && json_field(config_of(path), "vision_config").is_object();
}

std::optional<ModelKind> model_kind(const std::filesystem::path& path) {
  std::error_code absent;
  const std::filesystem::path config = config_of(path);
  if (std::filesystem::exists(config, absent)) return kind_of_type(model_type(config));
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  const Mapping file = Mapping::of_file(path);
  if (file.text().starts_with("lmgg")) return ModelKind::speech;
  return file.text().starts_with("GGUF") ? std::optional(ModelKind::language) : std::nullopt;
}

}  // namespace hearth::hub
