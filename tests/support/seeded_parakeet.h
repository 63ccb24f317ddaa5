#pragma once

#include <format>
#include <numeric>

#include "formats/parakeet_checkpoint.h"
#include "support/random_matrix.h"

namespace hearth::testing {

/// A small Parakeet with random weights. The TDT has the real one's settings, and the CTC model has the others: biases,
/// a scaled input, and sizes that are no multiples of 64.
class SeededParakeet {
 public:
  enum class Head { tdt, ctc };

  static constexpr int kBands = 16;
  static constexpr int kVocabulary = 90;
  static constexpr int kTransducerWidth = 64;

  explicit SeededParakeet(Head head) {
    const bool is_ctc = head == Head::ctc;
    formats::ParakeetConfig& config = checkpoint.config;
    config = {.mel_bands = kBands,
              .width = is_ctc ? 72 : 128,
              .layers = 2,
              .heads = is_ctc ? 3 : 1,
              .feed_forward_width = is_ctc ? 100 : 192,
              .kernel_size = is_ctc ? 5 : 9,
              .subsampling_channels = is_ctc ? 12 : 32,
              .vocabulary_size = kVocabulary,
              .blank = kVocabulary - 1,
              .attention_bias = is_ctc,
              .convolution_bias = is_ctc,
              .scale_input = is_ctc};
    add_subsampling();
    for (int layer = 0; layer < config.layers; ++layer) add_conformer(std::format("encoder.layers.{}.", layer));
    if (is_ctc) {
      add_layer("ctc_head", {kVocabulary, config.width, 1});
    } else {
      config.transducer = {kTransducerWidth, /*layers=*/2, /*max_symbols_per_step=*/10, {0, 1, 2, 3, 4}};
      add_transducer();
    }
  }

  formats::ParakeetCheckpoint checkpoint;

 private:
  using Sizes = std::vector<std::int64_t>;

  void add_subsampling() {
    const int channels = checkpoint.config.subsampling_channels;
    for (const int index : {0, 2, 5})
      add_layer(std::format("encoder.subsampling.layers.{}", index), {channels, 1, 3, 3});
    for (const int index : {3, 6})
      add_layer(std::format("encoder.subsampling.layers.{}", index), {channels, channels, 1, 1});
    add_layer("encoder.subsampling.linear", {checkpoint.config.width, channels * kBands / 8});
  }

  void add_conformer(const std::string& scope) {
    const formats::ParakeetConfig& config = checkpoint.config;
    const int width = config.width;
    for (const char* norm :
         {"norm_feed_forward1", "norm_self_att", "norm_conv", "norm_feed_forward2", "norm_out", "conv.norm"}) {
      add(scope + norm + ".weight", {width}, 0.1F, 1);
      add(scope + norm + ".bias", {width}, 0.1F);
    }
    for (const char* half : {"feed_forward1", "feed_forward2"}) {
      add_layer(scope + half + ".linear1", {config.feed_forward_width, width});
      add_layer(scope + half + ".linear2", {width, config.feed_forward_width});
    }
    for (const char* part : {"q_proj", "k_proj", "v_proj", "o_proj", "relative_k_proj"})
      add_layer(scope + "self_attn." + part, {width, width});
    for (const char* bias : {"bias_u", "bias_v"})
      add(scope + "self_attn." + bias, {config.heads, width / config.heads}, 0.4F);
    add_layer(scope + "conv.pointwise_conv1", {2 * width, width, 1});
    add_layer(scope + "conv.depthwise_conv", {width, 1, config.kernel_size});
    add_layer(scope + "conv.pointwise_conv2", {width, width, 1});
    add(scope + "conv.norm.running_mean", {width}, 0.4F);
    add(scope + "conv.norm.running_var", {width}, 0.05F, 0.5F);
  }

  void add_transducer() {
    constexpr int kWidth = kTransducerWidth;
    const formats::ParakeetConfig::Transducer& transducer = *checkpoint.config.transducer;
    add_layer("encoder_projector", {kWidth, checkpoint.config.width});
    add("decoder.embedding.weight", {kVocabulary, kWidth}, 1);
    for (int layer = 0; layer < transducer.layers; ++layer) {
      for (const char* side : {"ih", "hh"}) {
        add(std::format("decoder.lstm.weight_{}_l{}", side, layer), {4 * kWidth, kWidth}, 0.25F);
        add(std::format("decoder.lstm.bias_{}_l{}", side, layer), {4 * kWidth}, 0.1F);
      }
    }
    add_layer("decoder.decoder_projector", {kWidth, kWidth});
    add_layer("joint.head", {kVocabulary + std::ssize(transducer.durations), kWidth});
  }

  static std::int64_t count_of(const Sizes& shape) {
    return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }

  /// Its outputs are about as large as its inputs.
  void add_layer(const std::string& name, const Sizes& shape) {
    add(name + ".weight", shape, std::sqrt(static_cast<float>(shape[0]) / static_cast<float>(count_of(shape))));
    add(name + ".bias", {shape[0]}, 0.1F);
  }

  void add(const std::string& name, const Sizes& shape, float deviation, float mean = 0) {
    const Matrix& matrix = matrices_.emplace_back(random_matrix(1, count_of(shape), random_, deviation, mean));
    checkpoint.tensors[name] = {.shape = shape, .bytes = std::as_bytes(std::span(matrix.values))};
  }

  std::mt19937 random_{1};
  std::vector<Matrix> matrices_;
};

}  // namespace hearth::testing
