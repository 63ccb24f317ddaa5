#pragma once

#include <span>
#include <vector>

#include "base/mapping.h"
#include "formats/language/checkpoint.h"
#include "formats/parakeet_checkpoint.h"
#include "formats/whisper_checkpoint.h"

namespace hearth::api {

/// Pseudo-random numbers that are the same on every machine.
class SeededNumbers {
 public:
  /// Uniformly distributed.
  void fill(std::span<float> values, float deviation, float mean);
  /// With a mean of 0 and a deviation of 1.
  std::vector<float> take(std::size_t count);
  /// From 0 to `limit` - 1.
  std::vector<int> take_indices(std::size_t count, int limit);

 private:
  std::uint32_t next();

  std::uint64_t state_ = 1;
};

/// Makes checkpoints with seeded weights, which keep each layer's outputs about as large as its inputs. It owns their
/// tensors, so it must outlive them and any graph that is built from them.
class SeededCheckpoints {
 public:
  formats::WhisperCheckpoint whisper(const formats::WhisperConfig& config);
  formats::ParakeetCheckpoint parakeet(const formats::ParakeetConfig& config);
  /// With tied embeddings, and without a tokenizer.
  formats::LanguageCheckpoint llama(const formats::LanguageConfig& config);

 private:
  using Sizes = std::vector<std::int64_t>;

  void add_whisper_stack(const std::string& name, const formats::WhisperStack& stack, int width,
                         const std::vector<std::string>& attentions);
  void add_conformer(const std::string& scope, const formats::ParakeetConfig& config);
  void add_transducer(const formats::ParakeetConfig& config);
  void add_attention(const std::string& scope, const std::string& output, int width, int queries, int keys);
  void add_norm(const std::string& name, int width);
  void add_layer(const std::string& name, const Sizes& shape, float gain = 1);
  void add(const std::string& name, const Sizes& shape, float deviation, float mean = 0);

  SeededNumbers numbers_;
  std::vector<Mapping> values_;
  /// Of the checkpoint that is being made.
  std::map<std::string, Tensor> tensors_;
};

}  // namespace hearth::api
