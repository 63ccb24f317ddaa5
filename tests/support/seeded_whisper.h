#pragma once

#include <format>

#include "formats/whisper_checkpoint.h"
#include "support/random_matrix.h"

namespace hearth::testing {

/// A small Whisper with random weights.
class SeededWhisper {
 public:
  static constexpr int kBands = 16;
  static constexpr int kWidth = 128;
  static constexpr int kVocabulary = 200;

  SeededWhisper() {
    add_layer("encoder.conv1", {kWidth, kBands, 3});
    add_layer("encoder.conv2", {kWidth, kWidth, 3});
    add("decoder.embed_tokens.weight", {kVocabulary, kWidth});
    add_stack("encoder", checkpoint.config.encoder, {"self_attn"});
    add_stack("decoder", checkpoint.config.decoder, {"self_attn", "encoder_attn"});
  }

  formats::WhisperCheckpoint checkpoint{
      .config = {kBands, kWidth, kVocabulary, {2, 2, 192, 600}, {2, 2, 192, 64}, {{1, 1}, {1, 0}}},
      .tokenizer = formats::Tokenizer({})};

 private:
  void add_stack(const std::string& name, const formats::WhisperStack& stack,
                 const std::vector<std::string>& attentions) {
    add(name + ".embed_positions.weight", {stack.positions, kWidth});
    add_layer(name + ".layer_norm", {kWidth});
    for (int layer = 0; layer < stack.layers; ++layer) {
      const std::string scope = std::format("{}.layers.{}.", name, layer);
      for (const std::string& attention : attentions) {
        add_layer(scope + attention + "_layer_norm", {kWidth});
        for (const char* part : {".q_proj", ".k_proj", ".v_proj", ".out_proj"})
          add_layer(scope + attention + part, {kWidth, kWidth});
      }
      add_layer(scope + "final_layer_norm", {kWidth});
      add_layer(scope + "fc1", {stack.feed_forward_width, kWidth});
      add_layer(scope + "fc2", {kWidth, stack.feed_forward_width});
    }
  }

  void add_layer(const std::string& name, const std::vector<std::int64_t>& shape) {
    add(name + ".weight", shape, shape.size() == 1 ? 1 : 0);
    add(name + ".bias", {shape[0]});
  }

  void add(const std::string& name, const std::vector<std::int64_t>& shape, float mean = 0) {
    std::int64_t count = 1;
    for (const std::int64_t size : shape) count *= size;
    const Matrix& matrix = matrices_.emplace_back(random_matrix(1, count, random_, 0.1F, mean));
    checkpoint.tensors[name] = {.shape = shape, .bytes = std::as_bytes(std::span(matrix.values))};
  }

  std::mt19937 random_{1};
  std::vector<Matrix> matrices_;
};

}  // namespace hearth::testing
