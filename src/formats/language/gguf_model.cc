#include "formats/language/gguf_model.h"

#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "formats/json_file.h"
#include "formats/language/gguf.h"
#include "formats/language/gguf_projector.h"
#include "formats/language/rope_scaling.h"

namespace hearth::formats {
namespace {

using nlohmann::json;

/// Llama 3's and Qwen's, which differ only in how many digits make a piece.
std::string pattern_with_digits(std::string_view digits) {
  return std::format(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|)"
                     R"(\s*[\r\n]+|\s+(?!\S)|\s+)",
                     digits);
}

/// The file only names its way of splitting text.
void read_splitting(const std::string& name, TokenizerSpec& spec, const std::string& file) {
  if (name == "llama-bpe" || name == "llama3" || name == "llama-v3") {
    spec.patterns = {pattern_with_digits("\\p{N}{1,3}")};
    spec.ignore_merges = true;
  } else if (name == "qwen2" || name == "deepseek-r1-qwen") {
    spec.patterns = {pattern_with_digits("\\p{N}")};
    spec.normalizes_nfc = true;
  } else if (name == "smollm" || name == "gpt-2") {
    if (name == "smollm") spec.patterns = {"\\p{N}"};
    spec.patterns.emplace_back(kGpt2Pattern);
  } else {
    fail<UnsupportedModel>("{}: its tokenizer splits text as '{}', which Hearth does not know", file, name);
  }
}

/// All but the vocabulary.
TokenizerSpec read_tokenizer_kind(const json& metadata, const std::string& file) {
  const std::string kind = metadata.at("tokenizer.ggml.model");
  if (kind != "gpt2" && kind != "llama")
    fail<UnsupportedModel>("{}: its tokenizer is '{}', and Hearth has gpt2 and llama", file, kind);
  TokenizerSpec spec{.byte_level = kind == "gpt2"};
  if (spec.byte_level) read_splitting(metadata.value("tokenizer.ggml.pre", "default"), spec, file);
  return spec;
}

TokenizerSpec read_tokenizer(const json& metadata, const std::string& file) {
  TokenizerSpec spec = read_tokenizer_kind(metadata, file);
  metadata.at("tokenizer.ggml.tokens").get_to(spec.spellings);
  if (spec.byte_level) {
    for (const std::string both : metadata.at("tokenizer.ggml.merges")) {
      spec.merges.emplace_back(both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1));
    }
  } else {
    spec.scores = metadata.at("tokenizer.ggml.scores").get<std::vector<float>>();
    spec.scores.resize(spec.spellings.size());
    if (metadata.value("tokenizer.ggml.add_space_prefix", true)) spec.prefix = TokenizerSpec::Prefix::after_added_too;
  }

  enum TokenType { kUnknown = 2, kControl, kUserDefined, kUnused };
  for (int token = 0; token < std::ssize(spec.spellings); ++token) {
    const int type = to_int(metadata.at("tokenizer.ggml.token_type").at(token));
    std::string& spelling = spec.spellings[token];
    if (type >= kUnknown && type <= kUserDefined) spec.added.push_back({spelling, token, type != kUserDefined});
    if (type >= kUnknown && type <= kUnused) spelling.clear();
  }
  if (metadata.value("tokenizer.ggml.add_bos_token", !spec.byte_level || spec.ignore_merges)) {
    spec.start_tokens.push_back(value_or(metadata, "tokenizer.ggml.bos_token_id", 1));
  }
  return spec;
}

LanguageConventions read_conventions(const json& metadata, const std::string& file) {
  LanguageConventions conventions{std::make_shared<TextTokenizer>(read_tokenizer(metadata, file)),
                                  metadata.value("tokenizer.chat_template", "")};
  conventions.start_text = conventions.tokenizer->name(value_or(metadata, "tokenizer.ggml.bos_token_id", -1));
  conventions.end_text = conventions.tokenizer->name(value_or(metadata, "tokenizer.ggml.eos_token_id", -1));
  for (const char* key : {"tokenizer.ggml.eos_token_id", "tokenizer.ggml.eot_token_id"}) {
    if (metadata.contains(key)) conventions.end_tokens.push_back(to_int(metadata[key]));
  }
  return conventions;
}

LanguageConfig::Rope read_gguf_rope(const json& metadata, const LanguageConfig& config, const std::string& file) {
  const auto setting = [&](const char* name, const auto& fallback) {
    return value_or(metadata, config.family + ".rope." + name, fallback);
  };
  const float base = setting("freq_base", 1e4F);
  const float factor = setting("scaling.factor", 1.F);
  const std::string type = setting("scaling.type", std::string("none"));
  if (type == "none") return {base};
  if (type == "linear") return {base, {factor}};
  if (type != "yarn" || setting("scaling.yarn_log_multiplier", 0.0) != 0)
    fail<UnsupportedModel>("{}: its RoPE scaling is a form of '{}' that Hearth does not support", file, type);
  YarnScaling yarn{factor, setting("scaling.original_context_length", static_cast<double>(config.context_length))};
  yarn.beta_fast = setting("scaling.yarn_beta_fast", yarn.beta_fast);
  yarn.beta_slow = setting("scaling.yarn_beta_slow", yarn.beta_slow);
  yarn.attention_factor = yarn_magnitude(factor) * setting("scaling.attn_factor", 1.0);
  return scaled_rope(base, config.head_size, yarn);
}

LanguageConfig read_config(const Gguf& gguf, const std::string& file) {
  LanguageConfig config{.family = gguf.metadata.at("general.architecture")};
  if (config.family == "clip")
    fail("{}: is a model's vision tower: name the model, and keep this file beside it", file);
  check_family(config.family, file);
  const auto setting = [&](const char* name, const auto& fallback) {
    return value_or(gguf.metadata, config.family + '.' + name, fallback);
  };
  if (setting("expert_count", 0) > 0) fail<UnsupportedModel>("{}: it is a mixture of experts", file);
  if (setting("pooling_type", 0) > 0) fail<UnsupportedModel>("{}: it is an embedding model", file);
  const int layers = std::clamp(setting("block_count", 0), 0, kMaxLayers);
  if (!gguf.tensors.contains("token_embd.weight")) fail("{}: tensor token_embd.weight is missing", file);
  config.vocabulary_size = static_cast<int>(gguf.tensors.at("token_embd.weight").shape[0]);
  config.width = setting("embedding_length", 0);
  config.feed_forward_width = setting("feed_forward_length", 0);
  config.heads = setting("attention.head_count", 0);
  config.key_heads = setting("attention.head_count_kv", config.heads);
  const int even_share = config.width / std::max(config.heads, 1);
  config.head_size = setting("attention.key_length", even_share);
  config.context_length = setting("context_length", 0);
  config.epsilon = setting("attention.layer_norm_rms_epsilon", 0.F);
  // The file does not hold the scale, and Gemma's largest model, of 62 layers, has one of its own.
  config.attention_scale = 1 / std::sqrt(config.is_gemma() && layers == 62 ? even_share : config.head_size);
  config.masks = mostly_sliding(layers, config.is_gemma() ? 6 : 1);
  config.window = setting("attention.sliding_window", 0);
  config.pairs_neighbours = config.family == "llama";

  if (setting("rope.dimension_count", config.head_size) != config.head_size)
    fail<UnsupportedModel>("{}: its RoPE turns only part of a head", file);
  config.rope = read_gguf_rope(gguf.metadata, config, file);
  config.local_rope = {setting("rope.freq_base_swa", 1e4F)};
  if (const auto divisors = gguf.tensors.find("rope_freqs.weight"); divisors != gguf.tensors.end()) {
    config.rope.divisors.resize(divisors->second.shape.back());
    divisors->second.read(0, config.rope.divisors);
  }
  return config;
}

std::string transformers_name(std::string name, bool gemma) {
  const std::initializer_list<std::pair<const char*, const char*>> renames = {
      {"blk.", "layers."},
      {"token_embd.", "embed_tokens."},
      {"output_norm.", "norm."},
      {".attn_norm.", ".input_layernorm."},
      {".attn_output.", ".self_attn.o_proj."},
      {"output.", "lm_head."},
      {".attn_q.", ".self_attn.q_proj."},
      {".attn_k.", ".self_attn.k_proj."},
      {".attn_v.", ".self_attn.v_proj."},
      {".attn_q_norm.", ".self_attn.q_norm."},
      {".attn_k_norm.", ".self_attn.k_norm."},
      {".post_attention_norm.", ".post_attention_layernorm."},
      {".ffn_norm.", gemma ? ".pre_feedforward_layernorm." : ".post_attention_layernorm."},
      {".post_ffw_norm.", ".post_feedforward_layernorm."},
      {".ffn_gate.", ".mlp.gate_proj."},
      {".ffn_up.", ".mlp.up_proj."},
      {".ffn_down.", ".mlp.down_proj."}};
  for (const auto& [from, to] : renames) name = replaced(name, from, to);
  return name;
}

}  // namespace

void check_gguf_support(const Gguf& gguf, const std::string& file) {
  read_config(gguf, file);
  read_tokenizer_kind(gguf.metadata, file);
}

LanguageCheckpoint open_gguf_model(const std::filesystem::path& path) {
  Gguf gguf = open_gguf(path);
  LanguageCheckpoint checkpoint{
      .config = read_config(gguf, path), .conventions = read_conventions(gguf.metadata, path), .sources = gguf.files};
  for (auto& [name, tensor] : gguf.tensors) {
    checkpoint.tensors[transformers_name(name, checkpoint.config.is_gemma())] = std::move(tensor);
  }
  checkpoint.conventions.template_needs_parts =
      checkpoint.conventions.tokenizer->find_added(kIdefics3Border).has_value();
  if (const auto projector = find_projector(path, gguf.metadata, Projectors::own))
    add_projector(*projector, checkpoint);
  return checkpoint;
}

}  // namespace hearth::formats
