#include "formats/whisper_huggingface.h"

#include <limits>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "formats/alignment_heads.h"
#include "formats/file_kind.h"
#include "formats/json_file.h"
#include "formats/safetensors.h"
#include "formats/vocabulary.h"
#include "formats/whisper_layout.h"

namespace hearth::formats {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

bool is_count(const json& value) {
  return value.is_number_unsigned() && value.get<std::uint64_t>() <= std::numeric_limits<int>::max();
}

void check_architecture(const fs::path& path, const json& settings) {
  const json& type = member(settings, "model_type");
  if (!type.is_string()) fail("{}: not a transformers config: it has no model_type", path.string());
  if (type != "whisper") fail("{}: the model's type is {}, not \"whisper\"", path.string(), type.dump());
  const json& activation = member(settings, "activation_function");
  if (!activation.is_null() && activation != "gelu") fail("{}: activation_function must be \"gelu\"", path.string());
}

WhisperConfig sizes_from(const fs::path& path, const json& settings) {
  const auto count = [&](const std::string& key) {
    const json& value = member(settings, key);
    if (!is_count(value)) fail("{}: {} is missing or is not a whole number in range", path.string(), key);
    return value.get<int>();
  };
  const auto stack = [&](const std::string& name, const std::string& positions_key) {
    return WhisperStack{.layers = count(name + "_layers"),
                        .heads = count(name + "_attention_heads"),
                        .feed_forward_width = count(name + "_ffn_dim"),
                        .positions = count(positions_key)};
  };
  WhisperConfig config{.mel_bands = count("num_mel_bins"),
                       .width = count("d_model"),
                       .vocabulary_size = count("vocab_size"),
                       .encoder = stack("encoder", "max_source_positions"),
                       .decoder = stack("decoder", "max_target_positions")};
  check_whisper_sizes(path, config);
  return config;
}

// In order and without repeats, as openai-whisper's mask of heads has them.
std::set<std::pair<int, int>> listed_heads(const fs::path& path) {
  if (!is_present(path)) return {};
  const json settings = read_json_object(path);
  std::set<std::pair<int, int>> heads;
  for (const json& pair : member(settings, "alignment_heads")) {
    if (!pair.is_array() || pair.size() != 2 || !is_count(pair[0]) || !is_count(pair[1])) {
      fail("{}: alignment_heads must be a list of [layer, head] pairs", path.string());
    }
    heads.emplace(pair[0].get<int>(), pair[1].get<int>());
  }
  return heads;
}

std::vector<AlignmentHead> read_alignment_heads(const fs::path& path, const WhisperStack& decoder) {
  std::vector<AlignmentHead> heads;
  for (const auto& [layer, head] : listed_heads(path)) {
    // Distilled models often carry their teacher's list, which says nothing about their own heads.
    if (layer >= decoder.layers || head >= decoder.heads) return upper_half_heads(decoder);
    heads.push_back({layer, head});
  }
  return heads.empty() ? upper_half_heads(decoder) : heads;
}

/// config.json has forced_decoder_ids too, but there even OpenAI's multilingual models name English.
void read_own_language(const fs::path& path, WhisperConfig& config) {
  if (!is_present(path)) return;
  const json settings = read_json_object(path);
  if (const json& language = member(settings, "language"); language.is_string())
    config.language = trim(language.get<std::string>(), "<|>");
  for (const json& pair : member(settings, "forced_decoder_ids")) {
    if (pair.is_array() && pair.size() == 2 && pair[0] == 1 && is_count(pair[1])) config.language_token = pair[1];
  }
}

std::map<std::string, Tensor> without_model_prefix(const std::map<std::string, Tensor>& stored) {
  constexpr std::string_view kPrefix = "model.";
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, tensor] : stored)
    tensors[name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0)] = tensor;
  return tensors;
}

void settle_output_head(WhisperCheckpoint& checkpoint, bool tied) {
  const std::string head = "proj_out.weight";
  const std::string embedding = "decoder.embed_tokens.weight";
  if (tied && !checkpoint.tensors.contains(head)) return;
  const Tensor& weights = checkpoint.tensor(head, {checkpoint.config.vocabulary_size, checkpoint.config.width});
  // A writer keeps just one name of a shared tensor, and some keep this one.
  if (tied && checkpoint.tensors.emplace(embedding, weights).second) checkpoint.tensors.erase(head);
}

}  // namespace

WhisperCheckpoint open_whisper_huggingface(const fs::path& path) {
  // The weights come first because they tell best what a folder of another kind holds.
  Safetensors weights = open_safetensors(path);
  const fs::path folder = is_folder(path) ? path : path.has_parent_path() ? path.parent_path() : ".";
  const fs::path config_path = folder / "config.json";
  const json settings = read_json_object(config_path);
  check_architecture(config_path, settings);
  WhisperConfig config = sizes_from(config_path, settings);
  config.alignment_heads = read_alignment_heads(folder / "generation_config.json", config.decoder);
  read_own_language(folder / "generation_config.json", config);

  WhisperCheckpoint checkpoint{.path = path,
                               .config = config,
                               .tokenizer = Tokenizer(read_vocabulary(folder, ordinary_token_count(config))),
                               .tensors = without_model_prefix(weights.tensors),
                               .weight_files = std::move(weights.files)};
  settle_output_head(checkpoint, /*tied=*/member(settings, "tie_word_embeddings") != false);
  return checkpoint;
}

}  // namespace hearth::formats
