#include "formats/language/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "formats/file_kind.h"
#include "formats/language/gguf_model.h"
#include "formats/language/huggingface_model.h"
#include "formats/model_types.h"

namespace hearth::formats {
namespace {

LanguageCheckpoint open_language_model(const std::filesystem::path& path) {
  if (is_folder(path)) return open_huggingface_model(path, path);
  const Mapping file = Mapping::of_file(path);
  if (starts_like_gguf(file.text())) return open_gguf_model(path);
  reject_foreign_file(path, file.text());
  if (starts_like_safetensors(file.text())) return open_huggingface_model(path.parent_path(), path);
  fail("{}: not a language model: expected a Hugging Face folder or a GGUF file", path.string());
}

void check_config(const LanguageConfig& config, const std::string& file) {
  constexpr int kLargest = 1 << 21;
  constexpr int kWidestHead = 256;
  for (const int size : {config.vocabulary_size, config.width, config.feed_forward_width, config.heads,
                         config.key_heads, config.head_size, static_cast<int>(config.masks.size())}) {
    if (size < 1 || size > kLargest) fail("{}: damaged: one of the model's sizes is {}", file, size);
  }
  if (config.context_length < 2) fail("{}: damaged: the context length is {}", file, config.context_length);
  if (config.heads % config.key_heads != 0)
    fail("{}: {} heads cannot share {} of keys", file, config.heads, config.key_heads);
  if (config.head_size % 2 != 0 || config.head_size > kWidestHead) {
    fail("{}: its heads are {} wide, and Hearth takes even sizes up to {}", file, config.head_size, kWidestHead);
  }
  for (const auto* rope : {&config.rope, &config.local_rope}) {
    const bool fits = rope->divisors.size() == 1 || std::ssize(rope->divisors) == config.head_size / 2;
    if (!fits || !(rope->base > 0) || !std::isnormal(rope->magnitude) ||
        !std::ranges::all_of(rope->divisors, [](float each) { return each > 0; })) {
      fail("{}: damaged: its RoPE settings do not fit its heads", file);
    }
  }
  if (!(config.epsilon > 0) || !std::isnormal(config.attention_scale))
    fail("{}: damaged: a scale or epsilon is 0", file);
}

}  // namespace

LanguageCheckpoint open_language_checkpoint(const std::filesystem::path& path) try {
  LanguageCheckpoint checkpoint = open_language_model(path);
  checkpoint.path = path;
  check_config(checkpoint.config, path);
  // Some files name only the end of a document, and their models would talk on past the end of a turn.
  LanguageConventions& conventions = checkpoint.conventions;
  for (const std::string& text :
       {conventions.end_text, {"<|im_end|>"}, {"<|endoftext|>"}, {"<|eot_id|>"}, {"<|eom_id|>"}, {"<end_of_turn>"}}) {
    if (const auto token = conventions.tokenizer->find_added(text)) conventions.end_tokens.push_back(*token);
  }
  return checkpoint;
} catch (const UnsupportedModel& error) {
  fail("{}. `hearth serve` runs the GGUF files of such models in llama-server", error.what());
} catch (const nlohmann::json::exception& error) {
  fail("{}: a setting is missing or of the wrong type: {}", path.string(), error.what());
}

void check_family(const std::string& family, const std::string& file) {
  if (const ModelType* type = find_model_type(family); type == nullptr || type->decoder != family) {
    fail<UnsupportedModel>("{}: its architecture is '{}', and Hearth's language models are of type {}", file, family,
                           model_type_names(ModelKind::language));
  }
}

std::vector<std::string> mostly_sliding(int layers, int period) {
  std::vector<std::string> masks;
  for (int layer = 1; layer <= layers; ++layer) {
    masks.emplace_back(layer % std::max(period, 1) == 0 ? "full_attention" : "sliding_attention");
  }
  return masks;
}

}  // namespace hearth::formats
