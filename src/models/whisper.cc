#include "models/whisper.h"

#include <format>

#include "formats/alignment_heads.h"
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
    Graph storing;
    Graph survey;
  };

  Encoder encoder() && {
    Value x = graph_.add(real_input(kFeatures, config_.mel_bands));
    x = gelu(convolution("encoder.conv1", x, 1));
    x = gelu(convolution("encoder.conv2", x, 2));
    x = add_positions("encoder", x, config_.encoder);
    const Value key_bias = graph_.add(Input{.name = kLogCounts, .stride = 2, .if_unbound = Input::Default::zeros});
    Value first_layer = kNone;
    for (int layer = 0; layer < config_.encoder.layers; ++layer) {
      const std::string scope = std::format("encoder.layers.{}.", layer);
      x = self_attention(scope, x, attention_, {.key_bias = key_bias});
      x = feed_forward(scope, x, config_.encoder);
      if (layer == 0) x = replace_padding(first_layer = x);
    }
    Graph survey = graph_;
    survey.add_output(first_layer);
    survey.add_output(x);

    x = norm("encoder.layer_norm", x);
    for (int layer = 0; layer < config_.decoder.layers; ++layer) {
      const std::vector<Value> kv = projections(std::format("decoder.layers.{}.encoder_attn.", layer), x, "kv");
      graph_.add(StoreCrossCache{}, {kv[0], kv[1], cross_cache(layer), key_bias});
    }
    return {fuse_epilogues(graph_), fuse_epilogues(survey)};
  }

  Graph decoder(int cache_slots) && {
    const WeightRef embeddings = weight("decoder.embed_tokens.weight", {config_.vocabulary_size, width_});
    Value x = graph_.add(Embed{embeddings}, {graph_.add(index_input(kTokens))});
    x = add_positions("decoder", x, config_.decoder);
    const Attention causal{attention_.head_size, attention_.scale, {.is_causal = true}};
    for (int layer = 0; layer < config_.decoder.layers; ++layer) {
      const std::string scope = std::format("decoder.layers.{}.", layer);
      const State cache{std::format("self.{}", layer), State::Kind::slot_cache, width_, causal.head_size, cache_slots};
      x = self_attention(scope, x, causal, {.cache = graph_.add(cache)});
      x = cross_attention(scope, x, layer);
      x = feed_forward(scope, x, config_.decoder);
    }
    x = graph_.add(GatherRows{}, {x, graph_.add(list_input(kSelectedRows, Element::index))});
    x = norm("decoder.layer_norm", x);
    const bool tied = !checkpoint_.tensors.contains("proj_out.weight");
    const WeightRef head = tied ? embeddings : weight("proj_out.weight", {config_.vocabulary_size, width_});
    graph_.add_output(graph_.add(Logits{head}, {x}));
    return fuse_epilogues(graph_);
  }

  static std::string cross_cache_name(int layer) { return std::format("cross.{}", layer); }

 private:
  /// Overwrites a short window's padding rows with the values that they have in an empty window.
  Value replace_padding(Value x) {
    return graph_.add(ScatterRows{}, {x, graph_.add(list_input(kReplacedRows, Element::index)),
                                      graph_.add(list_input(kReplacements, Element::real, width_))});
  }

  Value self_attention(const std::string& scope, Value x, const Attention& attention, AttentionInputs inputs) {
    const std::vector<Value> qkv = projections(scope + "self_attn.", norm(scope + "self_attn_layer_norm", x), "qkv");
    inputs.queries = qkv[0];
    inputs.keys = qkv[1];
    inputs.values = qkv[2];
    const Value attended = graph_.add_attention(attention, inputs);
    return graph_.add(Add{}, {x, linear(scope + "self_attn.out_proj", attended, width_)});
  }

  Value cross_attention(const std::string& scope, Value x, int layer) {
    const Value queries = linear(scope + "encoder_attn.q_proj", norm(scope + "encoder_attn_layer_norm", x), width_);
    const Value attended = graph_.add_attention(attention_, {.queries = queries, .cache = cross_cache(layer)});
    return graph_.add(Add{}, {x, linear(scope + "encoder_attn.out_proj", attended, width_)});
  }

  Value cross_cache(int layer) {
    return graph_.add(State{cross_cache_name(layer), State::Kind::cross_cache, width_, attention_.head_size,
                            config_.encoder.positions});
  }

  Value feed_forward(const std::string& scope, Value x, const formats::WhisperStack& stack) {
    const Value hidden = gelu(linear(scope + "fc1", norm(scope + "final_layer_norm", x), stack.feed_forward_width));
    return graph_.add(Add{}, {x, linear(scope + "fc2", hidden, width_)});
  }

  /// Some of q, k and v, from one matmul. Keys have no bias.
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
      parts.push_back(graph_.add(Columns{first, width_}, {joined}));
    }
    return parts;
  }

  Value linear(const std::string& name, Value x, int outputs) {
    const int inputs = graph_[x].shape.width;
    return graph_.add(Linear{weight(name + ".weight", {outputs, inputs}), weight(name + ".bias", {outputs})}, {x});
  }

  Value convolution(const std::string& name, Value x, int stride) {
    constexpr int kKernel = 3;
    const WeightRef taps = weight(name + ".weight", {width_, graph_[x].shape.width, kKernel});
    return graph_.add(Convolution{taps, weight(name + ".bias", {width_}), kKernel, stride}, {x});
  }

  Value norm(const std::string& name, Value x) {
    return graph_.add(Norm{Norm::Kind::layer, weight(name + ".weight", {width_}), weight(name + ".bias", {width_})},
                      {x});
  }

  Value gelu(Value x) { return graph_.add(Activate{Activation::gelu}, {x}); }

  Value add_positions(const std::string& name, Value x, const formats::WhisperStack& stack) {
    const Value positions = graph_.add(position_input(kPositions, graph_[x].shape.stride));
    return graph_.add(AddPositions{weight(name + ".embed_positions.weight", {stack.positions, width_})},
                      {x, positions});
  }

  WeightRef weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
    return weight_in(checkpoint_, name, shape);
  }

  const formats::WhisperCheckpoint& checkpoint_;
  const formats::WhisperConfig& config_;
  const int width_;
  /// Every size of Whisper has heads of 64.
  const Attention attention_{.head_size = 64, .scale = 0.125F};
  Graph graph_;
};

}  // namespace

Module build_whisper(const formats::WhisperCheckpoint& checkpoint, bool word_timestamps, int cache_slots) {
  const auto [encoder, survey] = WhisperBuilder(checkpoint).encoder();
  Module module{{encoder, WhisperBuilder(checkpoint).decoder(cache_slots), survey}, checkpoint.weight_files};
  if (word_timestamps) {
    const auto with_scores_of = [&](const auto& chosen) {
      std::vector<CrossHead> heads;
      heads.reserve(chosen.size());
      for (const auto& each : chosen) heads.push_back({WhisperBuilder::cross_cache_name(each.layer), each.head});
      return decompose_cross_attention(module.graphs[kWhisperDecoder], heads);
    };
    module.graphs.push_back(with_scores_of(checkpoint.config.alignment_heads));
    module.graphs.push_back(prune_to_outputs(with_scores_of(formats::character_heads(checkpoint.config)), 1));
  }
  return module;
}

}  // namespace hearth::models
