#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/tensor.h"
#include "formats/language/text_tokenizer.h"
#include "formats/language/vision_config.h"
#include "hearth/error.h"

namespace hearth::formats {

/// A sound model that needs something which Hearth's own engine lacks.
class UnsupportedModel : public Error {
 public:
  using Error::Error;
};

/// What tells Llama, Qwen2, Qwen3 and Gemma 3 apart. Biases and the norms of queries and keys show in the tensors.
struct LanguageConfig {
  struct Rope {
    float base = 10000;
    /// RoPE scaling: what each frequency is divided by. A single value applies to all of them.
    std::vector<float> divisors = {1};
    /// YaRN multiplies queries and keys by this.
    float magnitude = 1;
  };

  std::string family;
  int vocabulary_size = 0;
  int width = 0;
  int feed_forward_width = 0;
  int heads = 0;
  /// KV heads. With fewer than `heads`, attention is grouped-query (GQA).
  int key_heads = 0;
  int head_size = 0;
  int context_length = 0;
  float epsilon = 0;
  float attention_scale = 0;

  /// Each layer's kind, in transformers' words.
  std::vector<std::string> masks;
  int window = 0;
  /// The tokens of one image see each other in both directions.
  bool bidirectional_groups = false;
  Rope rope;
  /// For the layers with a window.
  Rope local_rope;
  /// Interleaved RoPE: channel 2c pairs with 2c + 1, rather than c with c + half.
  bool pairs_neighbours = false;

  /// Gemma scales its embeddings, has norms after its blocks too, and gates with GELU.
  bool is_gemma() const { return family == "gemma3"; }
  /// Added to every norm's gain.
  float gain_offset = 0;
};

/// Nothing where the model's makers have no advice.
struct SamplingAdvice {
  std::optional<float> temperature;
  std::optional<float> top_p;
  std::optional<int> top_k;
  std::optional<float> repeat_penalty;
};

/// What it takes to talk to a model, apart from its weights.
struct LanguageConventions {
  std::shared_ptr<const TextTokenizer> tokenizer;
  /// Empty for a model that was not trained to chat.
  std::string chat_template;
  std::string start_text;
  std::string end_text;
  std::vector<int> end_tokens;
  SamplingAdvice sampling;
  /// The template takes even plain text only as a list of parts.
  bool template_needs_parts = false;
};

struct LanguageCheckpoint {
  std::filesystem::path path;
  LanguageConfig config;
  LanguageConventions conventions;
  std::optional<VisionConfig> vision;
  /// By transformers' names less "model." and the like, as in "layers.0.mlp.up_proj.weight".
  std::map<std::string, Tensor> tensors;
  /// The files that the weights' values depend on.
  std::vector<std::filesystem::path> sources;
};

constexpr int kMaxLayers = 1024;

/// Opens a Hugging Face folder or a GGUF file. Reads no weights yet.
LanguageCheckpoint open_language_checkpoint(const std::filesystem::path& path);

/// Fails unless `family` is the decoder of one of the model types.
void check_family(const std::string& family, const std::string& file);

/// Gemma 3's layers: each `period`th sees everything, and the others a window.
std::vector<std::string> mostly_sliding(int layers, int period);

}  // namespace hearth::formats
