#include "hub/model_name.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/fail.h"
#include "base/text.h"
#include "formats/language/gguf_names.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;

struct ShortName {
  std::string_view name;
  std::string_view repository;
  /// The "model_type" in its config.json, so that the kind of model is known before a download.
  std::string_view type;
  /// Where a language model's GGUF files are.
  std::string_view gguf_repository;
};

/// One of Ollama's or Lemonade's names, which stand for one GGUF file.
struct GgufName {
  std::string_view name;
  std::string_view repository;
  std::string_view quantisation;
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
    {"smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", "llama", "bartowski/SmolLM2-135M-Instruct-GGUF"},
    {"smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "llama", "bartowski/SmolLM2-360M-Instruct-GGUF"},
    {"smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "llama", "bartowski/SmolLM2-1.7B-Instruct-GGUF"},
    {"smolvlm-256m", "HuggingFaceTB/SmolVLM-256M-Instruct", "idefics3", "ggml-org/SmolVLM-256M-Instruct-GGUF"},
    {"smolvlm-500m", "HuggingFaceTB/SmolVLM-500M-Instruct", "idefics3", "ggml-org/SmolVLM-500M-Instruct-GGUF"},
    {"qwen2.5-0.5b", "Qwen/Qwen2.5-0.5B-Instruct", "qwen2", "Qwen/Qwen2.5-0.5B-Instruct-GGUF"},
    {"qwen2.5-1.5b", "Qwen/Qwen2.5-1.5B-Instruct", "qwen2", "Qwen/Qwen2.5-1.5B-Instruct-GGUF"},
    {"qwen2.5-3b", "Qwen/Qwen2.5-3B-Instruct", "qwen2", "Qwen/Qwen2.5-3B-Instruct-GGUF"},
    {"qwen2.5-7b", "Qwen/Qwen2.5-7B-Instruct", "qwen2", "Qwen/Qwen2.5-7B-Instruct-GGUF"},
    {"qwen3-0.6b", "Qwen/Qwen3-0.6B", "qwen3", "unsloth/Qwen3-0.6B-GGUF"},
    {"qwen3-1.7b", "Qwen/Qwen3-1.7B", "qwen3", "unsloth/Qwen3-1.7B-GGUF"},
    {"qwen3-4b", "Qwen/Qwen3-4B", "qwen3", "unsloth/Qwen3-4B-GGUF"},
    {"qwen3-8b", "Qwen/Qwen3-8B", "qwen3", "unsloth/Qwen3-8B-GGUF"},
    {"llama3.2-1b", "meta-llama/Llama-3.2-1B-Instruct", "llama", "unsloth/Llama-3.2-1B-Instruct-GGUF"},
    {"llama3.2-3b", "meta-llama/Llama-3.2-3B-Instruct", "llama", "unsloth/Llama-3.2-3B-Instruct-GGUF"},
    {"gemma3-270m", "google/gemma-3-270m-it", "gemma3_text", "unsloth/gemma-3-270m-it-GGUF"},
    {"gemma3-1b", "google/gemma-3-1b-it", "gemma3_text", "unsloth/gemma-3-1b-it-GGUF"},
    {"gemma3-4b", "google/gemma-3-4b-it", "gemma3", "unsloth/gemma-3-4b-it-GGUF"},
});

constexpr auto kGgufNames = std::to_array<GgufName>({
    {"qwen3:4b-instruct", "unsloth/Qwen3-4B-Instruct-2507-GGUF", "Q4_K_M"},
    {"qwen3:14b", "unsloth/Qwen3-14B-GGUF", "Q4_K_M"},
    {"qwen3", "unsloth/Qwen3-8B-GGUF", "Q4_K_M"},
    {"qwen2.5", "Qwen/Qwen2.5-7B-Instruct-GGUF", "Q4_K_M"},
    {"llama3.2", "unsloth/Llama-3.2-3B-Instruct-GGUF", "Q4_K_M"},
    {"llama3.1:8b", "unsloth/Llama-3.1-8B-Instruct-GGUF", "Q4_K_M"},
    {"llama3.1", "unsloth/Llama-3.1-8B-Instruct-GGUF", "Q4_K_M"},
    {"gemma3", "unsloth/gemma-3-4b-it-GGUF", "Q4_K_M"},
    {"gemma3:12b", "unsloth/gemma-3-12b-it-GGUF", "Q4_K_M"},
    {"smollm2", "bartowski/SmolLM2-1.7B-Instruct-GGUF", "Q8_0"},
    {"Qwen3-0.6B-GGUF", "unsloth/Qwen3-0.6B-GGUF", "Q4_0"},
    {"Qwen3-1.7B-GGUF", "unsloth/Qwen3-1.7B-GGUF", "Q4_0"},
    {"Qwen3-4B-GGUF", "unsloth/Qwen3-4B-GGUF", "Q4_0"},
    {"Qwen3-8B-GGUF", "unsloth/Qwen3-8B-GGUF", "Q4_1"},
    {"Qwen3-14B-GGUF", "unsloth/Qwen3-14B-GGUF", "Q4_0"},
    {"Qwen3-4B-Instruct-2507-GGUF", "unsloth/Qwen3-4B-Instruct-2507-GGUF", "Q4_K_M"},
    {"Llama-3.2-1B-Instruct-GGUF", "unsloth/Llama-3.2-1B-Instruct-GGUF", "UD-Q4_K_XL"},
    {"Llama-3.2-3B-Instruct-GGUF", "unsloth/Llama-3.2-3B-Instruct-GGUF", "UD-Q4_K_XL"},
    {"Gemma-3-4b-it-GGUF", "ggml-org/gemma-3-4b-it-GGUF", "Q4_K_M"},
});

/// Ollama writes "qwen3:4b" for our "qwen3-4b".
std::string name_key(std::string_view name) { return replaced(lower_case(name), ":", "-"); }

ModelId id_of(const GgufName& entry) { return {std::string(entry.repository), std::string(entry.quantisation)}; }

/// One spelling for each, so that a model has one id.
std::string canonical_quantisation(std::string_view text) {
  return formats::quantisation_in_name(std::format("{}.gguf", text));
}

const GgufName* find_gguf_entry(const std::string& key) {
  const auto found = std::ranges::find(kGgufNames, key, [](const GgufName& entry) { return name_key(entry.name); });
  return found == kGgufNames.end() ? nullptr : &*found;
}

/// Empty if the key is no language model's.
std::string_view gguf_repository_of(const std::string& key) {
  if (const GgufName* entry = find_gguf_entry(key)) return entry->repository;
  if (const auto found = std::ranges::find(kShortNames, key, &ShortName::name); found != kShortNames.end())
    return found->gguf_repository;
  // Ollama's longer tags say that a model is instruction-tuned, as all of these are.
  for (const std::string_view suffix : {"-instruct", "-it"}) {
    if (key.ends_with(suffix)) return gguf_repository_of(key.substr(0, key.size() - suffix.size()));
  }
  return "";
}

/// A name in kGgufNames, or any language model's with a quantisation after it, as in "qwen3:4b-q4_K_M".
std::optional<ModelId> find_gguf_name(std::string_view name) {
  constexpr std::size_t kLongestName = 100;
  if (name.size() > kLongestName) return std::nullopt;
  const std::string key = name_key(name);
  if (const GgufName* entry = find_gguf_entry(key)) return id_of(*entry);
  for (std::size_t dash = key.find('-'); dash != std::string::npos; dash = key.find('-', dash + 1)) {
    const std::string_view repository = gguf_repository_of(key.substr(0, dash));
    if (!repository.empty() && formats::is_quantisation(key.substr(dash + 1)))
      return ModelId{std::string(repository), canonical_quantisation(key.substr(dash + 1))};
  }
  return std::nullopt;
}

std::optional<ModelId> find_short_name(std::string_view name) {
  constexpr std::string_view kLemonadePrefix = "whisper-";
  std::string key = name_key(name);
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

std::optional<ModelId> parse_hub_id(std::string_view name) {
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
  return ModelId{.repository = std::string(repository),
                 .file = formats::is_quantisation(file) ? canonical_quantisation(file) : std::string(file)};
}

}  // namespace

bool ModelId::is_gguf() const { return lower_case(file).ends_with(".gguf") || formats::is_quantisation(file); }

std::optional<ModelId> parse_model_id(std::string_view name) {
  constexpr std::string_view kLatest = ":latest";
  if (name.ends_with(kLatest)) name.remove_suffix(kLatest.size());
  if (auto model = find_short_name(name)) return model;
  if (auto model = find_gguf_name(name)) return model;
  // Ollama puts the hub's host before an id.
  for (const std::string_view host : {"hf.co/", "huggingface.co/"}) {
    if (!name.starts_with(host)) continue;
    name.remove_prefix(host.size());
    const std::optional<ModelId> model = parse_hub_id(name);
    return model && model->file.empty() && lower_case(name).ends_with("gguf") ? ModelId{model->repository, "Q4_K_M"}
                                                                              : model;
  }
  return parse_hub_id(name);
}

ModelId require_model_id(std::string_view name) {
  if (auto model = parse_model_id(name)) return *model;
  std::string names;
  for (const ShortName& entry : kShortNames) names += std::format("{}, ", entry.name);
  fail<OptionError>("unknown model '{}': on the hub there are {}and any ORG/REPO, ORG/REPO:Q4_K_M or ORG/REPO:FILE",
                    name, names);
}

std::string display_name(const ModelId& model) {
  const std::string id = model.text();
  const auto found = std::ranges::find(kShortNames, id, &ShortName::repository);
  if (found != kShortNames.end()) return std::string(found->name);
  const auto gguf = std::ranges::find(kGgufNames, model, id_of);
  return gguf == kGgufNames.end() ? id : std::string(gguf->name);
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
