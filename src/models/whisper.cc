#include "models/whisper.h"

#include <format>

#include "graph/passes.h"
#include "models/weights.h"

namespace hearth::models {
namespace {

using namespace graph;

class WhisperBuilder {
 public:
  explicit WhisperBuilder(const formats::WhisperCheckpoint& checkpoint)
      : checkpoint_(checkpoint), config_(checkpoint.config), width_(config_.width) {}

  struct Encoder {
    Graph remembering;
    Graph survey;
  };

  Encoder encoder() && {
    Value x = graph_.add(Features{}, {}, config_.mel_bands);
    x = gelu(convolution("encoder.conv1", x, 1));
    x = gelu(convolution("encoder.conv2", x, 2));
    x = add_positions("encoder", x, config_.encoder);
    Value first_layer = 0;
    for (int layer = 0; layer < config_.encoder.layers; ++layer) {
      const std::string scope = std::format("encoder.layers.{}.", layer);
      x = self_attention(scope, x, Attention{});
      x = feed_forward(scope, x, config_.encoder);
      if (layer == 0) x = graph_.add(Substitute{}, {first_layer = x});
    }
    Graph survey = graph_;
    survey.add_output(first_layer);
    survey.add_output(x);

    x = norm("encoder.layer_norm", x);
    for (int layer = 0; layer < config_.decoder.layers; ++layer) {
      graph_.add(Remember{layer}, projections(std::format("decoder.layers.{}.encoder_attn.", layer), x, "kv"));
    }
    return {fuse_linear_epilogues(graph_), fuse_linear_epilogues(survey)};
  }

  Graph decoder() && {
    const WeightRef embeddings = weight("decoder.embed_tokens.weight", {config_.vocabulary_size, width_});
    Value x = add_positions("decoder", graph_.add(Embed{embeddings}), config_.decoder);
    for (int layer = 0; layer < config_.decoder.layers; ++layer) {
      const std::string scope = std::format("decoder.layers.{}.", layer);
      x = self_attention(scope, x, CausalAttention{layer});
      x = cross_attention(scope, x, layer);
      x = feed_forward(scope, x, config_.decoder);
    }
    x = norm("decoder.layer_norm", graph_.add(SelectRows{}, {x}));
    const bool tied = !checkpoint_.tensors.contains("proj_out.weight");
    const WeightRef head = tied ? embeddings : weight("proj_out.weight", {config_.vocabulary_size, width_});
    graph_.add_output(graph_.add(Logits{head}, {x}));
    return fuse_linear_epilogues(graph_);
  }

 private:
  Value self_attention(const std::string& scope, Value x, const Operation& attention) {
    const Value normal = norm(scope + "self_attn_layer_norm", x);
    const Value attended = graph_.add(attention, projections(scope + "self_attn.", normal, "qkv"));
    return graph_.add(Add{}, {x, linear(scope + "self_attn.out_proj", attended, width_)});
  }

  Value cross_attention(const std::string& scope, Value x, int layer) {
    const Value queries = linear(scope + "encoder_attn.q_proj", norm(scope + "encoder_attn_layer_norm", x), width_);
    const Value attended = graph_.add(CrossAttention{layer}, {queries});
    return graph_.add(Add{}, {x, linear(scope + "encoder_attn.out_proj", attended, width_)});
  }

  Value feed_forward(const std::string& scope, Value x, const formats::WhisperStack& stack) {
    const Value hidden = gelu(linear(scope + "fc1", norm(scope + "final_layer_norm", x), stack.feed_forward_width));
    return graph_.add(Add{}, {x, linear(scope + "fc2", hidden, width_)});
  }

  /// Some of q, k and v, from one product. Keys have no bias.
  std::vector<Value> projections(const std::string& scope, Value x, std::string_view letters) {
    std::vector<WeightRef> weights;
    std::vector<WeightRef> biases;
    for (const char letter : letters) {
      weights.push_back(weight(scope + letter + "_proj.weight", {width_, width_}));
      biases.push_back(letter == 'k' ? zeros(width_) : weight(scope + letter + "_proj.bias", {width_}));
    }
    const Value joined = graph_.add(Linear{stack_rows(weights), join_columns(biases)}, {x});
    std::vector<Value> parts;
    for (int first = 0; first < graph_[joined].shape.width; first += width_) {
      parts.push_back(graph_.add(Columns{first}, {joined}, width_));
    }
    return parts;
  }

  Value linear(const std::string& name, Value x, int outputs) {
    const int inputs = graph_[x].shape.width;
    return graph_.add(Linear{weight(name + ".weight", {outputs, inputs}), weight(name + ".bias", {outputs})}, {x});
  }

  Value convolution(const std::string& name, Value x, int stride) {
    const Linear taps{weight(name + ".weight", {width_, graph_[x].shape.width, 3}), weight(name + ".bias", {width_})};
    return graph_.add(taps, {graph_.add(Unfold{stride}, {x})});
  }

  Value norm(const std::string& name, Value x) {
    return graph_.add(LayerNorm{weight(name + ".weight", {width_}), weight(name + ".bias", {width_})}, {x});
  }

  Value gelu(Value x) { return graph_.add(Activate{Activation::gelu}, {x}); }

  Value add_positions(const std::string& name, Value x, const formats::WhisperStack& stack) {
    return graph_.add(AddPositions{weight(name + ".embed_positions.weight", {stack.positions, width_})}, {x});
  }

  WeightRef weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
    return weight_of(checkpoint_.tensor(name, shape), name, checkpoint_.path.string());
  }

  const formats::WhisperCheckpoint& checkpoint_;
  const formats::WhisperConfig& config_;
  const int width_;
  Graph graph_;
};

}  // namespace

Module build_whisper(const formats::WhisperCheckpoint& checkpoint, bool word_timestamps, int cache_slots) {
  const formats::WhisperConfig& config = checkpoint.config;
  const auto [encoder, survey] = WhisperBuilder(checkpoint).encoder();
  Module module{.graphs = {encoder, WhisperBuilder(checkpoint).decoder(), survey},
                .context = {config.decoder.layers, config.decoder.heads, config.encoder.positions, cache_slots},
                .sources = checkpoint.weight_files};
  if (word_timestamps) {
    std::vector<HeadIndex> heads;
    heads.reserve(config.alignment_heads.size());
    for (const auto [layer, head] : config.alignment_heads) heads.push_back({layer, head});
    module.graphs.push_back(decompose_cross_attention(module.graphs[kWhisperDecoder], heads, config.encoder.positions));
  }
  return module;
}

}  // namespace hearth::models
