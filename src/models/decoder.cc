#include "models/decoder.h"

#include <cmath>
#include <format>

#include "base/fail.h"
#include "graph/passes.h"
#include "models/weights.h"

namespace hearth::models {
namespace {

using namespace graph;

class DecoderBuilder {
 public:
  explicit DecoderBuilder(const formats::LanguageCheckpoint& checkpoint)
      : checkpoint_(checkpoint), config_(checkpoint.config), width_(config_.width) {}

  Graph build() && {
    const bool gemma = config_.is_gemma();
    const WeightRef embeddings = weight("embed_tokens.weight", {config_.vocabulary_size, width_});
    Value x = graph_.add(Embed{embeddings, gemma ? std::sqrt(static_cast<float>(width_)) : 1},
                         {graph_.add(index_input(kTokens))});
    x = graph_.add(ScatterRows{}, {x, graph_.add(list_input(kReplacedRows, Element::index)),
                                   graph_.add(list_input(kReplacements, Element::real, width_))});
    token_types_ =
        graph_.add(Input{.name = kTokenTypes, .element = Element::index, .if_unbound = Input::Default::zeros});
    const Value positions = graph_.add(position_input(kPositions));
    const Value angles = graph_.add(RopeAngles{frequencies(config_.rope, config_.head_size)}, {positions});
    const Value local_angles =
        gemma ? graph_.add(RopeAngles{frequencies(config_.local_rope, config_.head_size)}, {positions}) : angles;
    const int layers = static_cast<int>(config_.masks.size());
    for (int layer = 0; layer < layers; ++layer) {
      scope_ = std::format("layers.{}.", layer);
      const Mask mask = mask_of(layer);
      Value attended = attention(norm("input_layernorm", x), mask, mask.window == 0 ? angles : local_angles);
      // After the last attention no row needs any other, so only the selected rows go on.
      if (layer == layers - 1) {
        const Value selected = graph_.add(list_input(kSelectedRows, Element::index));
        x = graph_.add(GatherRows{}, {x, selected});
        attended = graph_.add(GatherRows{}, {attended, selected});
      }
      const Value projected = attention_output(attended);
      x = graph_.add(Add{}, {x, gemma ? norm("post_attention_layernorm", projected) : projected});
      const Value fed = feed_forward(norm(gemma ? "pre_feedforward_layernorm" : "post_attention_layernorm", x));
      x = graph_.add(Add{}, {x, gemma ? norm("post_feedforward_layernorm", fed) : fed});
    }
    scope_.clear();
    const WeightRef head =
        has("lm_head.weight") ? weight("lm_head.weight", {config_.vocabulary_size, width_}) : embeddings;
    graph_.add_output(graph_.add(Logits{head}, {norm("norm", x)}));
    return fuse_epilogues(graph_);
  }

 private:
  Mask mask_of(int layer) const {
    const std::string& name = config_.masks[layer];
    const bool slides = name == "sliding_attention" && config_.window > 0;
    if (!slides && name != "full_attention") {
      fail("{}: layer {} has an attention mask that Hearth does not know: '{}' with a window of {}",
           checkpoint_.path.string(), layer, name, config_.window);
    }
    return {.is_causal = true,
            .window = slides ? config_.window : 0,
            .groups = config_.bidirectional_groups ? Mask::Groups::bidirectional : Mask::Groups::causal};
  }

  Value attention(Value x, const Mask& mask, Value angles) {
    std::vector<WeightRef> weights;
    std::vector<WeightRef> biases;
    for (const std::string part : {"q", "k", "v"}) {
      const std::string name = "self_attn." + part + "_proj";
      const int outputs = (part == "q" ? config_.heads : config_.key_heads) * config_.head_size;
      const Indices order = part != "v" && config_.pairs_neighbours ? pairs_as_halves(outputs) : in_order(outputs);
      weights.push_back(pick_rows(weight(name + ".weight", {outputs, width_}), order));
      if (has("self_attn.q_proj.bias")) biases.push_back(pick_columns(weight(name + ".bias", {outputs}), order));
    }
    const Value qkv = graph_.add(Linear{stack_rows(weights), biases.empty() ? nullptr : join_columns(biases)}, {x});

    const int queries = config_.heads * config_.head_size;
    const int keys = config_.key_heads * config_.head_size;
    const Value turned = graph_.add(rope(), {graph_.add(Columns{0, queries + keys}, {qkv}), angles});
    const float magnitude = (mask.window != 0 && config_.is_gemma() ? config_.local_rope : config_.rope).magnitude;
    return graph_.add_attention({config_.head_size, config_.attention_scale * magnitude * magnitude, mask},
                                {.queries = graph_.add(Columns{0, queries}, {turned}),
                                 .keys = graph_.add(Columns{queries, keys}, {turned}),
                                 .values = graph_.add(Columns{queries + keys, keys}, {qkv}),
                                 .token_types = token_types_});
  }

  Rope rope() const {
    if (config_.family != "qwen3" && !config_.is_gemma()) return {};
    const auto gain = [&](const char* name) {
      return scaled(weight(name, {config_.head_size}), config_.gain_offset, 1);
    };
    std::vector<WeightRef> gains(config_.heads, gain("self_attn.q_norm.weight"));
    gains.insert(gains.end(), config_.key_heads, gain("self_attn.k_norm.weight"));
    return {join_columns(gains), config_.epsilon};
  }

  Value attention_output(Value attended) {
    const WeightRef matrix = weight("self_attn.o_proj.weight", {width_, config_.heads * config_.head_size});
    const WeightRef bias = has("self_attn.o_proj.bias") ? weight("self_attn.o_proj.bias", {width_}) : nullptr;
    return graph_.add(Linear{matrix, bias}, {attended});
  }

  Value feed_forward(Value x) {
    const int size = config_.feed_forward_width;
    const GatedLinear gated{.gate = {.weight = weight("mlp.gate_proj.weight", {size, width_}),
                                     .activation = config_.is_gemma() ? Activation::gelu_tanh : Activation::silu},
                            .up = {weight("mlp.up_proj.weight", {size, width_})}};
    return graph_.add(Linear{weight("mlp.down_proj.weight", {width_, size})}, {graph_.add(gated, {x})});
  }

  Value norm(const std::string& name, Value x) {
    const WeightRef gain = scaled(weight(name + ".weight", {width_}), config_.gain_offset, 1);
    return graph_.add(Norm{Norm::Kind::rms, gain, nullptr, config_.epsilon}, {x});
  }

  /// llama.cpp stores the two channels that RoPE turns together side by side. Rope wants them half a head apart.
  Indices pairs_as_halves(int channels) const {
    Indices order;
    for (int channel = 0; channel < channels; ++channel) {
      const auto [head, within] = std::div(channel, config_.head_size);
      const auto [side, pair] = std::div(within, config_.head_size / 2);
      order.push_back(head * config_.head_size + 2 * pair + side);
    }
    return order;
  }

  static WeightRef frequencies(const formats::LanguageConfig::Rope& rope, int head_size) {
    return std::make_shared<Weight>("frequencies", 1, head_size / 2, [=](int, std::span<float> values) {
      for (int pair = 0; pair < head_size / 2; ++pair) {
        values[pair] = 1 / std::pow(rope.base, static_cast<float>(2 * pair) / head_size) /
                       rope.divisors[pair % rope.divisors.size()];
      }
    });
  }

  bool has(const std::string& name) const { return checkpoint_.tensors.contains(scope_ + name); }

  WeightRef weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
    if (shape.size() == 1) return weight_in(checkpoint_, scope_ + name, shape);
    // llama.cpp's mixtures spend their extra bits on the same two.
    const bool is_sensitive = name == "self_attn.v_proj.weight" || name == "mlp.down_proj.weight";
    const Tensor& tensor = formats::require_tensor(checkpoint_.path, checkpoint_.tensors, scope_ + name, shape);
    return stored_weight_of(tensor, scope_ + name, checkpoint_.path, is_sensitive);
  }

  const formats::LanguageCheckpoint& checkpoint_;
  const formats::LanguageConfig& config_;
  int width_;
  Value token_types_ = kNone;
  std::string scope_;
  Graph graph_;
};

}  // namespace

Graph build_decoder(const formats::LanguageCheckpoint& checkpoint) { return DecoderBuilder(checkpoint).build(); }

}  // namespace hearth::models
