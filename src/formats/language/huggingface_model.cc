#include "formats/language/huggingface_model.h"

#include <cmath>

#include "base/fail.h"
#include "formats/file_kind.h"
#include "formats/json_file.h"
#include "formats/language/rope_scaling.h"
#include "formats/language/tokenizer_json.h"
#include "formats/model_types.h"
#include "formats/safetensors.h"

namespace hearth::formats {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

YarnScaling read_yarn(const json& settings, int context_length) {
  YarnScaling yarn{.original_context = value_or<double>(settings, "original_max_position_embeddings", context_length)};
  yarn.factor = value_or(settings, "factor", context_length / yarn.original_context);
  yarn.beta_fast = value_or(settings, "beta_fast", yarn.beta_fast);
  yarn.beta_slow = value_or(settings, "beta_slow", yarn.beta_slow);
  yarn.truncates = value_or(settings, "truncate", true);
  const double own = value_or(settings, "mscale", 0.0);
  const double common = value_or(settings, "mscale_all_dim", 0.0);
  if (own != 0 && common != 0)
    yarn.attention_factor = yarn_magnitude(yarn.factor, own) / yarn_magnitude(yarn.factor, common);
  if (member(settings, "attention_factor").is_number())
    yarn.attention_factor = settings["attention_factor"].get<double>();
  return yarn;
}

LanguageConfig::Rope read_rope(const json& settings, float default_base, const LanguageConfig& config,
                               const std::string& file) {
  const float base = value_or(settings, "rope_theta", default_base);
  const auto type = value_or<std::string>(settings, "rope_type", value_or<std::string>(settings, "type", "default"));
  if (type == "default") return {base};
  if (type == "linear") return {base, {settings.at("factor").get<float>()}};
  if (type == "yarn") return scaled_rope(base, config.head_size, read_yarn(settings, config.context_length));
  if (type != "llama3") fail("{}: its RoPE scaling is '{}', and Hearth supports linear, llama3 and yarn", file, type);
  return scaled_rope(base, config.head_size,
                     Llama3Scaling{settings.at("factor"), settings.at("original_max_position_embeddings"),
                                   settings.at("low_freq_factor"), settings.at("high_freq_factor")});
}

void read_positions(const json& settings, LanguageConfig& config, const std::string& file) {
  const json& newer = member(settings, "rope_parameters");
  const bool by_layer = newer.contains("full_attention");
  const json& global = by_layer ? newer["full_attention"] : newer.is_null() ? member(settings, "rope_scaling") : newer;
  const float base = value_or(settings, "rope_theta", config.is_gemma() ? 1e6F : 1e4F);
  config.local_rope = config.rope = read_rope(global, base, config, file);
  if (config.is_gemma()) {
    config.local_rope =
        read_rope(member(newer, "sliding_attention"), value_or(settings, "rope_local_base_freq", 1e4F), config, file);
  }
}

void read_masks(const json& settings, LanguageConfig& config) {
  const int layers = std::clamp(to_int(settings.at("num_hidden_layers")), 0, kMaxLayers);
  config.window = value_or(settings, "sliding_window", 4096);
  if (member(settings, "layer_types").is_array()) {
    config.masks = settings["layer_types"].get<std::vector<std::string>>();
    config.masks.resize(layers, "none given");
  } else if (config.is_gemma()) {
    config.masks = mostly_sliding(layers, value_or(settings, "sliding_window_pattern", 6));
  } else {
    const int full =
        value_or(settings, "use_sliding_window", false) ? value_or(settings, "max_window_layers", 28) : layers;
    for (int layer = 0; layer < layers; ++layer)
      config.masks.emplace_back(layer < full ? "full_attention" : "sliding_attention");
  }
  if (value_or(settings, "use_bidirectional_attention", false)) config.masks.assign(layers, "bidirectional");
}

}  // namespace

LanguageConfig read_huggingface_config(const fs::path& path) {
  const json whole = read_json_object(path);
  const auto type = value_or<std::string>(whole, "model_type", "");
  const json& settings = type == "gemma3" || type == "idefics3" ? whole.at("text_config") : whole;
  LanguageConfig config{.family = type};
  if (const ModelType* known = find_model_type(type); known != nullptr && known->kind == ModelKind::language)
    config.family = known->decoder.empty() ? value_or<std::string>(settings, "model_type", "llama") : known->decoder;
  check_family(config.family, path);
  const bool gemma = config.is_gemma();
  // A text_config leaves out what equals transformers' defaults.
  config.vocabulary_size = value_or(settings, "vocab_size", 262208);
  config.width = to_int(settings.at("hidden_size"));
  config.feed_forward_width = to_int(settings.at("intermediate_size"));
  config.heads = value_or(settings, "num_attention_heads", gemma ? 8 : 32);
  config.key_heads = value_or(settings, "num_key_value_heads", gemma ? 4 : config.heads);
  config.head_size = value_or(settings, "head_dim",
                              gemma             ? 256
                              : type == "qwen3" ? 128
                                                : config.width / std::max(config.heads, 1));
  config.context_length = value_or(settings, "max_position_embeddings", gemma ? 131072 : 2048);
  config.epsilon = value_or(settings, "rms_norm_eps", 1e-6F);
  config.attention_scale = 1 / std::sqrt(gemma ? value_or(settings, "query_pre_attn_scalar", 256.F) : config.head_size);
  config.gain_offset = gemma ? 1 : 0;
  config.bidirectional_groups = type == "gemma3";
  read_masks(settings, config);
  read_positions(settings, config, path);

  const std::string activation = gemma ? "gelu_pytorch_tanh" : "silu";
  const json unsupported = {{gemma ? "hidden_activation" : "hidden_act", activation},
                            {"mlp_bias", false},
                            {"partial_rotary_factor", 1},
                            {"final_logit_softcapping", nullptr},
                            {"quantization_config", nullptr}};
  for (const auto& [key, supported] : unsupported.items()) {
    if (value_or(settings, key, supported) != supported)
      fail("{}: Hearth does not support its '{}'", path.string(), key);
  }
  return config;
}

namespace {

std::string token_text(const json& value) {
  return value.is_string() ? value.get<std::string>() : value_or<std::string>(value, "content", "");
}

std::string read_chat_template(const fs::path& folder, const json& settings) {
  if (const fs::path path = folder / "chat_template.jinja"; is_present(path))
    return std::string(Mapping::of_file(path).text());
  const json& given = member(settings, "chat_template");
  if (given.is_string()) return given;
  for (const json& named : given) {
    if (named.at("name") == "default") return named.at("template");
  }
  return value_or<std::string>(read_json_object_if_present(folder / "chat_template.json"), "chat_template", "");
}

LanguageConventions read_conventions(const fs::path& folder) {
  const json settings = read_json_object_if_present(folder / "tokenizer_config.json");
  const json generation = read_json_object_if_present(folder / "generation_config.json");
  LanguageConventions conventions{std::make_shared<TextTokenizer>(read_tokenizer_json(folder / "tokenizer.json")),
                                  read_chat_template(folder, settings), token_text(member(settings, "bos_token")),
                                  token_text(member(settings, "eos_token"))};
  // A single number iterates as a list of one.
  for (const json& file : {generation, read_json_object(folder / "config.json")}) {
    for (const json& token : member(file, "eos_token_id")) conventions.end_tokens.push_back(to_int(token));
  }
  if (member(generation, "temperature").is_number())
    conventions.sampling.temperature = generation["temperature"].get<float>();
  if (member(generation, "top_p").is_number()) conventions.sampling.top_p = generation["top_p"].get<float>();
  if (member(generation, "top_k").is_number()) conventions.sampling.top_k = to_int(generation["top_k"]);
  if (const json& penalty = member(generation, "repetition_penalty"); penalty.is_number() && penalty > 0)
    conventions.sampling.repeat_penalty = penalty.get<float>();
  return conventions;
}

std::string short_name(std::string name) {
  for (const std::string_view prefix :
       {"model.", "language_model.", "model.", "text_model.", "vision_tower.", "vision_model."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return name;
}

/// Some checkpoints store tied embeddings under both names. A config can be wrong about the tie, so they are compared
/// too, in samples: reading all of both would slow every start.
void drop_tied_head(const json& config, std::map<std::string, Tensor>& tensors) {
  const auto head = tensors.find("lm_head.weight");
  const auto table = tensors.find("embed_tokens.weight");
  const bool is_tied =
      value_or(config, "tie_word_embeddings", value_or(member(config, "text_config"), "tie_word_embeddings", false));
  if (!is_tied || head == tensors.end() || table == tensors.end()) return;
  if (head->second.type != table->second.type || head->second.shape != table->second.shape) return;
  constexpr std::size_t kSamples = 64;
  constexpr std::size_t kSampleBytes = 256;
  const std::size_t size = head->second.bytes.size();
  for (std::size_t at = 0; at < size; at += size / kSamples + 1) {
    const std::size_t count = std::min(kSampleBytes, size - at);
    if (!std::ranges::equal(head->second.bytes.subspan(at, count), table->second.bytes.subspan(at, count))) return;
  }
  tensors.erase(head);
}

}  // namespace

LanguageCheckpoint open_huggingface_model(const fs::path& folder, const fs::path& weights) {
  LanguageCheckpoint checkpoint{.config = read_huggingface_config(folder / "config.json")};
  Safetensors opened = open_safetensors(weights);
  for (auto& [name, tensor] : opened.tensors) checkpoint.tensors[short_name(name)] = std::move(tensor);
  drop_tied_head(read_json_object(folder / "config.json"), checkpoint.tensors);
  checkpoint.sources = std::move(opened.files);
  checkpoint.sources.push_back(folder / "config.json");
  checkpoint.conventions = read_conventions(folder);
  checkpoint.vision = read_vision_config(folder, *checkpoint.conventions.tokenizer);
  checkpoint.conventions.template_needs_parts = checkpoint.vision && !checkpoint.vision->is_gemma;
  return checkpoint;
}

}  // namespace hearth::formats
