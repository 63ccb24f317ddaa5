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

}  // namespace

ModelFiles whisper_files(const FileSource& source) {
  const std::string index = "model.safetensors.index.json";
  ModelFiles files;
  const auto take = [&](const std::string& name) {
    if (!source.has(name)) return false;
    files.names.push_back(name);
    return true;
  };

  if (!take(kConfigFile)) return {.missing = kConfigFile};
  take("generation_config.json");
  if (!take("vocab.json") && !take("tokenizer.json")) return {.missing = "vocab.json or tokenizer.json"};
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

bool is_ggml_file(const std::filesystem::path& path) { return Mapping::of_file(path).text().starts_with("lmgg"); }

}  // namespace hearth::hub
