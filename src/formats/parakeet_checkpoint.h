#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/tensor.h"

namespace hearth::formats {

struct ParakeetConfig {
  /// The predictor and joint network of a token-and-duration transducer (TDT).
  struct Transducer {
    int width = 0;
    /// Of the predictor's LSTM.
    int layers = 0;
    int max_symbols_per_step = 0;
    /// In encoder frames. The joint's logits for these follow those for the vocabulary.
    std::vector<int> durations;
  };

  /// A multiple of 8.
  int mel_bands = 0;
  int width = 0;
  int layers = 0;
  int heads = 0;
  int feed_forward_width = 0;
  /// Taps of the depthwise convolution over time. Odd.
  int kernel_size = 0;
  int subsampling_channels = 0;
  /// The blank included.
  int vocabulary_size = 0;
  int blank = 0;
  /// Governs the feed-forward layers too.
  bool attention_bias = false;
  bool convolution_bias = false;
  bool scale_input = false;
  /// Absent for a CTC model.
  std::optional<Transducer> transducer;
};

struct ParakeetCheckpoint {
  std::filesystem::path path;
  ParakeetConfig config;
  /// Each token's text in valid UTF-8, with a space for U+2581. Empty for special tokens and the blank.
  std::vector<std::string> pieces;
  /// By the file's own names, as in "encoder.layers.0.conv.norm.weight".
  std::map<std::string, Tensor> tensors;
  /// The files that the tensors lie in.
  std::vector<std::filesystem::path> weight_files;

  /// Fails, naming the file, if the tensor is absent or has another shape.
  const Tensor& tensor(const std::string& name, const std::vector<std::int64_t>& shape) const;
};

/// Opens a Hugging Face folder, or a safetensors file in one. Reads no weights yet.
ParakeetCheckpoint open_parakeet_checkpoint(const std::filesystem::path& path);

}  // namespace hearth::formats
