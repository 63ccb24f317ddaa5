#include "hub/model_name.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/fail.h"
#include "base/text.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;

struct ShortName {
  std::string_view name;
  std::string_view repository;
  /// The "model_type" in its config.json, so that the kind of model is known before a download.
  std::string_view type;
};

// A repository is listed under the first name that it has here.
constexpr auto kShortNames = std::to_array<ShortName>({
    {"tiny", "openai/whisper-tiny", "whisper"},
    {"tiny.en", "openai/whisper-tiny.en", "whisper"},
    {"base", "openai/whisper-base", "whisper"},
    {"base.en", "openai/whisper-base.en", "whisper"},
    {"small", "openai/whisper-small", "whisper"},
    {"small.en", "openai/whisper-small.en", "whisper"},
    {"medium", "openai/whisper-medium", "whisper"},
    {"medium.en", "openai/whisper-medium.en", "whisper"},
    {"large-v1", "openai/whisper-large", "whisper"},
    {"large-v2", "openai/whisper-large-v2", "whisper"},
    {"large-v3", "openai/whisper-large-v3", "whisper"},
    {"large", "openai/whisper-large-v3", "whisper"},
    {"large-v3-turbo", "openai/whisper-large-v3-turbo", "whisper"},
    {"turbo", "openai/whisper-large-v3-turbo", "whisper"},
    {"distil-small.en", "distil-whisper/distil-small.en", "whisper"},
    {"distil-medium.en", "distil-whisper/distil-medium.en", "whisper"},
    {"distil-large-v2", "distil-whisper/distil-large-v2", "whisper"},
    {"distil-large-v3", "distil-whisper/distil-large-v3", "whisper"},
    {"distil-large-v3.5", "distil-whisper/distil-large-v3.5", "whisper"},
    {"parakeet", "nvidia/parakeet-tdt-0.6b-v3", "parakeet_tdt"},
    {"smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", "llama"},
    {"smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "llama"},
    {"smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "llama"},
    {"smolvlm-256m", "HuggingFaceTB/SmolVLM-256M-Instruct", "idefics3"},
    {"smolvlm-500m", "HuggingFaceTB/SmolVLM-500M-Instruct", "idefics3"},
    {"qwen2.5-0.5b", "Qwen/Qwen2.5-0.5B-Instruct", "qwen2"},
    {"qwen2.5-1.5b", "Qwen/Qwen2.5-1.5B-Instruct", "qwen2"},
    {"qwen2.5-3b", "Qwen/Qwen2.5-3B-Instruct", "qwen2"},
    {"qwen2.5-7b", "Qwen/Qwen2.5-7B-Instruct", "qwen2"},
    {"qwen3-0.6b", "Qwen/Qwen3-0.6B", "qwen3"},
    {"qwen3-1.7b", "Qwen/Qwen3-1.7B", "qwen3"},
    {"qwen3-4b", "Qwen/Qwen3-4B", "qwen3"},
    {"qwen3-8b", "Qwen/Qwen3-8B", "qwen3"},
    {"llama3.2-1b", "meta-llama/Llama-3.2-1B-Instruct", "llama"},
    {"llama3.2-3b", "meta-llama/Llama-3.2-3B-Instruct", "llama"},
    {"gemma3-270m", "google/gemma-3-270m-it", "gemma3_text"},
    {"gemma3-1b", "google/gemma-3-1b-it", "gemma3_text"},
    {"gemma3-4b", "google/gemma-3-4b-it", "gemma3"},
});

std::optional<ModelId> find_short_name(std::string_view name) {
  constexpr std::string_view kLemonadePrefix = "whisper-";
  // Ollama writes "qwen3:4b".
  std::string key = replaced(lower_case(name), ":", "-");
  if (key.starts_with(kLemonadePrefix)) key.erase(0, kLemonadePrefix.size());
  const auto found = std::ranges::find(kShortNames, key, &ShortName::name);
  if (found == kShortNames.end()) return std::nullopt;
  return ModelId{.repository = std::string(found->repository)};
}

/// The hub's rule for an owner or a repository. The cache's folder names keep "--" for the slash.
bool is_hub_name(std::string_view part) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  return !part.empty() && part.front() != '.' && part.front() != '-' && part.find("--") == std::string_view::npos &&
         std::ranges::all_of(part, allowed);
}

bool has_weights_extension(std::string_view name) {
  return name.ends_with(".bin") || name.ends_with(".safetensors") || name.ends_with(".gguf") || name.ends_with(".pt");
}

}  // namespace

std::optional<ModelId> parse_model_id(std::string_view name) {
  if (auto model = find_short_name(name)) return model;
  const std::size_t colon = name.find(':');
  const std::string_view repository = name.substr(0, colon);
  const std::size_t slash = repository.find('/');
  if (slash == std::string_view::npos || has_weights_extension(repository) ||
      !is_hub_name(repository.substr(0, slash)) || !is_hub_name(repository.substr(slash + 1))) {
    return std::nullopt;
  }
  if (colon == std::string_view::npos) return ModelId{.repository = std::string(repository)};
  const std::string_view file = name.substr(colon + 1);
  if (!stays_inside(file)) return std::nullopt;
  return ModelId{.repository = std::string(repository), .file = std::string(file)};
}

ModelId require_model_id(std::string_view name) {
  if (auto model = parse_model_id(name)) return *model;
  std::string names;
  for (const ShortName& entry : kShortNames) names += std::format("{}, ", entry.name);
  fail<OptionError>("unknown model '{}': on the hub there are {}and any ORG/REPO or ORG/REPO:FILE", name, names);
}

std::string display_name(const ModelId& model) {
  const std::string id = model.text();
  const auto found = std::ranges::find(kShortNames, id, &ShortName::repository);
  return found == kShortNames.end() ? id : std::string(found->name);
}

const formats::ModelType* listed_type(const ModelId& model) {
  const std::string id = model.text();
  const auto found = std::ranges::find(kShortNames, id, &ShortName::repository);
  return found == kShortNames.end() ? nullptr : formats::find_model_type(found->type);
}

std::optional<fs::path> local_model(const std::string& name) {
  fs::path path = name;
  std::error_code cause;
  if (find_short_name(name)) return fs::exists(path / "config.json", cause) ? std::optional(path) : std::nullopt;
  if (fs::exists(fs::status(path, cause))) return path;
  const bool path_like = name.find('/') != std::string::npos || has_weights_extension(name);
  if (path_like && !parse_model_id(name)) fail("{}: cannot open the model: {}", name, cause.message());
  return std::nullopt;
}

bool stays_inside(std::string_view path) {
  const fs::path parts = path;
  return !path.empty() && path.find('\0') == std::string_view::npos && parts.is_relative() &&
         std::ranges::none_of(parts, [](const fs::path& part) { return part.empty() || part == "." || part == ".."; });
}

}  // namespace hearth::hub
