#include "formats/whisper_layout.h"

#include "base/fail.h"

namespace hearth::formats {
namespace {

constexpr int kHeadSize = 64;
constexpr int kEnglishVocabulary = 51864;
// Four times large-v3 or more, and low enough for the size of any tensor to fit an int.
constexpr int kMaxLayers = 128;
constexpr int kMaxWidth = 8192;
constexpr int kMaxFeedForwardWidth = 32768;

void check_stack(const std::filesystem::path& path, std::string_view name, const WhisperStack& stack, int width,
                 int positions) {
  if (stack.layers < 1 || stack.layers > kMaxLayers) {
    fail("{}: the {} has {} layers; expected 1 to {}", path.string(), name, stack.layers, kMaxLayers);
  }
  if (stack.heads != width / kHeadSize) {
    fail("{}: the {} has {} heads at width {}; expected heads of size {}", path.string(), name, stack.heads, width,
         kHeadSize);
  }
  if (stack.feed_forward_width < kHeadSize || stack.feed_forward_width > kMaxFeedForwardWidth ||
      stack.feed_forward_width % kHeadSize != 0) {
    fail("{}: the {}'s feed-forward width is {}; expected a multiple of {} up to {}", path.string(), name,
         stack.feed_forward_width, kHeadSize, kMaxFeedForwardWidth);
  }
  if (stack.positions != positions) {
    fail("{}: the {} has {} positions; expected {}", path.string(), name, stack.positions, positions);
  }
}

// The names of one module in transformers and in ggml.
struct Scope {
  std::string name;
  std::string ggml_name;

  Scope child(const std::string& part, const std::string& ggml_part) const {
    return {name + "." + part, ggml_name + "." + ggml_part};
  }
};

struct SpecList {
  void add(Scope scope, std::vector<std::int64_t> shape) {
    specs.push_back({std::move(scope.name), std::move(scope.ggml_name), std::move(shape)});
  }

  void add_with_bias(const Scope& scope, const std::vector<std::int64_t>& shape) {
    add(scope.child("weight", "weight"), shape);
    add(scope.child("bias", "bias"), {shape.front()});
  }

  void add_attention(const Scope& layer, const std::string& name, const std::string& ggml_name) {
    const Scope attention = layer.child(name, ggml_name);
    add_with_bias(layer.child(name + "_layer_norm", ggml_name + "_ln"), {width});
    add_with_bias(attention.child("q_proj", "query"), {width, width});
    add(attention.child("k_proj.weight", "key.weight"), {width, width});
    add_with_bias(attention.child("v_proj", "value"), {width, width});
    add_with_bias(attention.child("out_proj", "out"), {width, width});
  }

  void add_stack(const Scope& scope, const WhisperStack& stack, bool cross_attention) {
    add(scope.child("embed_positions.weight", "positional_embedding"), {stack.positions, width});
    for (int index = 0; index < stack.layers; ++index) {
      const Scope layer = scope.child(std::format("layers.{}", index), std::format("blocks.{}", index));
      add_attention(layer, "self_attn", "attn");
      if (cross_attention) add_attention(layer, "encoder_attn", "cross_attn");
      add_with_bias(layer.child("final_layer_norm", "mlp_ln"), {width});
      add_with_bias(layer.child("fc1", "mlp.0"), {stack.feed_forward_width, width});
      add_with_bias(layer.child("fc2", "mlp.2"), {width, stack.feed_forward_width});
    }
  }

  std::int64_t width;
  std::vector<WhisperTensorSpec> specs;
};

}  // namespace

void check_whisper_sizes(const std::filesystem::path& path, const WhisperConfig& config) {
  if (config.vocabulary_size < kEnglishVocabulary || config.vocabulary_size > kEnglishVocabulary + 2) {
    fail("{}: the vocabulary has {} tokens; a Whisper model has 51864, 51865 or 51866", path.string(),
         config.vocabulary_size);
  }
  if (config.mel_bands != 80 && config.mel_bands != 128) {
    fail("{}: the model takes {} mel bands; expected 80 or 128", path.string(), config.mel_bands);
  }
  if (config.width < kHeadSize || config.width > kMaxWidth || config.width % kHeadSize != 0) {
    fail("{}: the model's width is {}; expected a multiple of {} up to {}", path.string(), config.width, kHeadSize,
         kMaxWidth);
  }
  check_stack(path, "encoder", config.encoder, config.width, 1500);
  check_stack(path, "decoder", config.decoder, config.width, 448);
}

int ordinary_token_count(const WhisperConfig& config) {
  return config.vocabulary_size == kEnglishVocabulary ? 50256 : 50257;
}

std::vector<WhisperTensorSpec> whisper_tensor_specs(const WhisperConfig& config) {
  SpecList list{.width = config.width};
  const Scope encoder{"encoder", "encoder"};
  list.add_with_bias(encoder.child("conv1", "conv1"), {config.width, config.mel_bands, 3});
  list.add_with_bias(encoder.child("conv2", "conv2"), {config.width, config.width, 3});
  list.add_stack(encoder, config.encoder, /*cross_attention=*/false);
  list.add_with_bias(encoder.child("layer_norm", "ln_post"), {config.width});

  const Scope decoder{"decoder", "decoder"};
  list.add(decoder.child("embed_tokens.weight", "token_embedding.weight"), {config.vocabulary_size, config.width});
  list.add_stack(decoder, config.decoder, /*cross_attention=*/true);
  list.add_with_bias(decoder.child("layer_norm", "ln"), {config.width});
  return std::move(list.specs);
}

}  // namespace hearth::formats
