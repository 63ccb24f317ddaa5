#include "formats/model_types.h"

#include <algorithm>
#include <vector>

namespace hearth::formats {
namespace {

constexpr ModelFile kWhisperFiles[] = {
    {"generation_config.json"},
    {.name = "vocab.json", .required = true, .alternative = "tokenizer.json"},
};

constexpr ModelFile kParakeetFiles[] = {
    {.name = "tokenizer.json", .required = true},
    {"preprocessor_config.json"},
    {"processor_config.json"},
};

constexpr ModelFile kLanguageFiles[] = {
    {"generation_config.json"}, {.name = "tokenizer.json", .required = true},
    {"tokenizer_config.json"},  {"chat_template.jinja"},
    {"chat_template.json"},     {"preprocessor_config.json"},
    {"processor_config.json"},
};

constexpr ModelType kModelTypes[] = {
    {"whisper", ModelKind::speech, Loader::whisper, kWhisperFiles},
    {"parakeet_tdt", ModelKind::speech, Loader::parakeet, kParakeetFiles},
    {"parakeet_ctc", ModelKind::speech, Loader::parakeet, kParakeetFiles},
    {"llama", ModelKind::language, Loader::language_model, kLanguageFiles, "llama"},
    {"qwen2", ModelKind::language, Loader::language_model, kLanguageFiles, "qwen2"},
    {"qwen3", ModelKind::language, Loader::language_model, kLanguageFiles, "qwen3"},
    {"gemma3", ModelKind::language, Loader::language_model, kLanguageFiles, "gemma3"},
    {"gemma3_text", ModelKind::language, Loader::language_model, kLanguageFiles, "gemma3"},
    {"idefics3", ModelKind::language, Loader::language_model, kLanguageFiles},
};

}  // namespace

const ModelType* find_model_type(std::string_view name) {
  const auto* found = std::ranges::find(kModelTypes, name, &ModelType::name);
  return found == std::end(kModelTypes) ? nullptr : found;
}

std::string model_type_names(std::optional<ModelKind> kind) {
  std::vector<std::string_view> names;
  for (const ModelType& type : kModelTypes) {
    if (!kind || type.kind == kind) names.push_back(type.name);
  }
  std::string list;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (index > 0) list += index + 1 < names.size() ? ", " : " or ";
    list += names[index];
  }
  return list;
}

}  // namespace hearth::formats
