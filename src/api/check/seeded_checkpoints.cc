#include "api/check/seeded_checkpoints.h"

#include <cmath>
#include <format>
#include <numbers>
#include <numeric>
#include <utility>

namespace hearth::api {
namespace {

std::int64_t count_of(const std::vector<std::int64_t>& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

}  // namespace

/// Knuth's linear congruential generator. The standard library's distributions differ from one library to the next.
std::uint32_t SeededNumbers::next() {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  return state_ >> 32;
}

void SeededNumbers::fill(std::span<float> values, float deviation, float mean) {
  const float step = deviation * std::numbers::sqrt3_v<float> / 0x1p31F;
  for (float& value : values) value = mean + step * static_cast<float>(static_cast<std::int32_t>(next()));
}

std::vector<float> SeededNumbers::take(std::size_t count) {
  std::vector<float> values(count);
  fill(values, 1, 0);
  return values;
}

std::vector<int> SeededNumbers::take_indices(std::size_t count, int limit) {
  std::vector<int> indices(count);
  for (int& index : indices) index = static_cast<int>(next() % limit);
  return indices;
}

formats::WhisperCheckpoint SeededCheckpoints::whisper(const formats::WhisperConfig& config) {
  add_layer("encoder.conv1", {config.width, config.mel_bands, 3});
  add_layer("encoder.conv2", {config.width, config.width, 3});
  add("decoder.embed_tokens.weight", {config.vocabulary_size, config.width}, 0.1F);
  add_whisper_stack("encoder", config.encoder, config.width, {"self_attn"});
  add_whisper_stack("decoder", config.decoder, config.width, {"self_attn", "encoder_attn"});
  return {.config = config, .tokenizer = formats::Tokenizer({}), .tensors = std::exchange(tensors_, {})};
}

formats::ParakeetCheckpoint SeededCheckpoints::parakeet(const formats::ParakeetConfig& config) {
  const int channels = config.subsampling_channels;
  const auto subsampling = [](int index) { return std::format("encoder.subsampling.layers.{}", index); };
  for (const int index : {0, 2, 5}) add_layer(subsampling(index), {channels, 1, 3, 3});
  for (const int index : {3, 6}) add_layer(subsampling(index), {channels, channels, 1, 1});
  add_layer("encoder.subsampling.linear", {config.width, channels * config.mel_bands / 8});
  for (int layer = 0; layer < config.layers; ++layer) add_conformer(std::format("encoder.layers.{}.", layer), config);
  if (config.transducer) {
    add_transducer(config);
  } else {
    add_layer("ctc_head", {config.vocabulary_size, config.width, 1});
  }
  return {.config = config, .tensors = std::exchange(tensors_, {})};
}

formats::LanguageCheckpoint SeededCheckpoints::llama(const formats::LanguageConfig& config) {
  const int width = config.width;
  add("embed_tokens.weight", {config.vocabulary_size, width}, 0.1F);
  add_norm("norm", width);
  for (std::size_t layer = 0; layer < config.masks.size(); ++layer) {
    const std::string scope = std::format("layers.{}.", layer);
    for (const char* name : {"input_layernorm", "post_attention_layernorm"}) add_norm(scope + name, width);
    add_attention(scope + "self_attn.", "o_proj", width, config.heads * config.head_size,
                  config.key_heads * config.head_size);
    for (const char* name : {"mlp.gate_proj", "mlp.up_proj"})
      add_layer(scope + name, {config.feed_forward_width, width});
    add_layer(scope + "mlp.down_proj", {width, config.feed_forward_width});
  }
  std::erase_if(tensors_, [](const auto& tensor) { return tensor.first.ends_with(".bias"); });
  return {.config = config, .tensors = std::exchange(tensors_, {})};
}

void SeededCheckpoints::add_whisper_stack(const std::string& name, const formats::WhisperStack& stack, int width,
                                          const std::vector<std::string>& attentions) {
  add(name + ".embed_positions.weight", {stack.positions, width}, 0.1F);
  add_norm(name + ".layer_norm", width);
  for (int layer = 0; layer < stack.layers; ++layer) {
    const std::string scope = std::format("{}.layers.{}.", name, layer);
    for (const std::string& attention : attentions) {
      add_norm(scope + attention + "_layer_norm", width);
      add_attention(scope + attention + '.', "out_proj", width, width, width);
    }
    add_norm(scope + "final_layer_norm", width);
    add_layer(scope + "fc1", {stack.feed_forward_width, width});
    add_layer(scope + "fc2", {width, stack.feed_forward_width});
  }
}

void SeededCheckpoints::add_conformer(const std::string& scope, const formats::ParakeetConfig& config) {
  const int width = config.width;
  for (const char* norm :
       {"norm_feed_forward1", "norm_self_att", "norm_conv", "norm_feed_forward2", "norm_out", "conv.norm"}) {
    add_norm(scope + norm, width);
  }
  for (const char* half : {"feed_forward1", "feed_forward2"}) {
    add_layer(scope + half + ".linear1", {config.feed_forward_width, width});
    add_layer(scope + half + ".linear2", {width, config.feed_forward_width});
  }
  add_attention(scope + "self_attn.", "o_proj", width, width, width);
  add_layer(scope + "self_attn.relative_k_proj", {width, width});
  for (const char* bias : {"bias_u", "bias_v"})
    add(scope + "self_attn." + bias, {config.heads, width / config.heads}, 0.4F);
  add_layer(scope + "conv.pointwise_conv1", {2 * width, width, 1});
  add_layer(scope + "conv.depthwise_conv", {width, 1, config.kernel_size});
  add_layer(scope + "conv.pointwise_conv2", {width, width, 1});
  add(scope + "conv.norm.running_mean", {width}, 0.4F);
  add(scope + "conv.norm.running_var", {width}, 0.05F, 0.5F);
}

void SeededCheckpoints::add_transducer(const formats::ParakeetConfig& config) {
  const formats::ParakeetConfig::Transducer& transducer = *config.transducer;
  const int width = transducer.width;
  add_layer("encoder_projector", {width, config.width});
  add("decoder.embedding.weight", {config.vocabulary_size, width}, 1);
  for (int layer = 0; layer < transducer.layers; ++layer) {
    for (const char* side : {"ih", "hh"}) {
      add(std::format("decoder.lstm.weight_{}_l{}", side, layer), {4 * width, width},
          2 / std::sqrt(static_cast<float>(width)));
      add(std::format("decoder.lstm.bias_{}_l{}", side, layer), {4 * width}, 0.1F);
    }
  }
  add_layer("decoder.decoder_projector", {width, width});
  add_layer("joint.head", {config.vocabulary_size + std::ssize(transducer.durations), width});
}

void SeededCheckpoints::add_attention(const std::string& scope, const std::string& output, int width, int queries,
                                      int keys) {
  // With weaker queries a row would attend to all others alike, and a fault in attention would hardly show. With
  // stronger ones, softmax would magnify the rounding of int8 until it hid such a fault too.
  constexpr float kQueryGain = 1.5F;
  add_layer(scope + "q_proj", {queries, width}, kQueryGain);
  add_layer(scope + "k_proj", {keys, width});
  add_layer(scope + "v_proj", {keys, width});
  add_layer(scope + output, {width, queries});
}

void SeededCheckpoints::add_norm(const std::string& name, int width) {
  add(name + ".weight", {width}, 0.1F, 1);
  add(name + ".bias", {width}, 0.1F);
}

void SeededCheckpoints::add_layer(const std::string& name, const Sizes& shape, float gain) {
  add(name + ".weight", shape, gain * std::sqrt(static_cast<float>(shape[0]) / static_cast<float>(count_of(shape))));
  add(name + ".bias", {shape[0]}, 0.1F);
}

void SeededCheckpoints::add(const std::string& name, const Sizes& shape, float deviation, float mean) {
  const std::size_t count = count_of(shape);
  const Mapping& memory = values_.emplace_back(Mapping::zeroed(count * sizeof(float)));
  memory.prefer_huge_pages();
  const std::span values(reinterpret_cast<float*>(memory.data()), count);
  numbers_.fill(values, deviation, mean);
  tensors_[name] = {.shape = shape, .bytes = std::as_bytes(values)};
}

}  // namespace hearth::api
