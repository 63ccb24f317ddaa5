#include "models/decoder.h"

#include <cmath>
#include <format>

#include "base/arithmetic.h"
#include "graph/passes.h"
#include "models/weights.h"

namespace hearth::models {
namespace {

using namespace graph;

class DecoderBuilder {
 public:
  explicit DecoderBuilder(const formats::LanguageCheckpoint& checkpoint)
      : checkpoint_(checkpoint),
        config_(checkpoint.config),
        width_(config_.width),
        padded_(padded_head_size(config_)) {}

  Graph build() && {
    const bool gemma = config_.is_gemma();
    const WeightRef embeddings = weight("embed_tokens.weight", {config_.vocabulary_size, width_});
    Value x = graph_.add(Embed{embeddings, gemma ? std::sqrt(static_cast<float>(width_)) : 1});
    const Value angles = graph_.add(Angles{frequencies(config_.rope)});
    const Value local_angles = gemma ? graph_.add(Angles{frequencies(config_.local_rope)}) : angles;
    const int layers = static_cast<int>(config_.masks.size());
    for (int layer = 0; layer < layers; ++layer) {
      scope_ = std::format("layers.{}.", layer);
      Value attended = attention(layer, norm("input_layernorm", x),
                                 config_.masks[layer] == "full_attention" ? angles : local_angles);
      // From here on, no row needs any other.
      if (layer == layers - 1) {
        x = graph_.add(SelectRows{}, {x});
        attended = graph_.add(SelectRows{}, {attended});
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
    return fuse_linear_epilogues(graph_);
  }

 private:
  Value attention(int layer, Value x, Value angles) {
    std::vector<WeightRef> weights;
    std::vector<WeightRef> biases;
    for (const std::string part : {"q", "k", "v"}) {
      const int heads = part == "q" ? config_.heads : config_.key_heads;
      const std::string name = "self_attn." + part + "_proj";
      const std::int64_t outputs = std::int64_t{heads} * config_.head_size;
      const WeightRef matrix = weight(name + ".weight", {outputs, width_});
      const Indices order = head_order(heads, part != "v" && config_.pairs_neighbours);
      weights.push_back(pick_rows(matrix, order));
      if (has("self_attn.q_proj.bias")) biases.push_back(pick_columns(weight(name + ".bias", {outputs}), order));
    }
    const Value all = graph_.add(Linear{stack_rows(weights), biases.empty() ? nullptr : join_columns(biases)}, {x});

    const int queries = config_.heads * padded_;
    const int keys = config_.key_heads * padded_;
    const Value turned = graph_.add(rotation(), {graph_.add(Columns{0}, {all}, queries + keys), angles});
    const GroupMask groups = config_.bidirectional_groups ? GroupMask::bidirectional : GroupMask::causal;
    return graph_.add(
        MaskedAttention{{layer, padded_, config_.attention_scale}, config_.masks[layer], config_.window, groups},
        {graph_.add(Columns{0}, {turned}, queries), graph_.add(Columns{queries}, {turned}, keys),
         graph_.add(Columns{queries + keys}, {all}, keys)});
  }

  Rotate rotation() const {
    if (config_.family != "qwen3" && !config_.is_gemma()) return {};
    // The padding lowers a head's mean square by this.
    const float share = static_cast<float>(config_.head_size) / static_cast<float>(padded_);
    const auto gain = [&](const char* name) {
      return pick_columns(scaled(weight(name, {config_.head_size}), config_.gain_offset, std::sqrt(share)),
                          head_order(1, false));
    };
    std::vector<WeightRef> gains(config_.heads, gain("self_attn.q_norm.weight"));
    gains.insert(gains.end(), config_.key_heads, gain("self_attn.k_norm.weight"));
    return {join_columns(gains), config_.epsilon * share};
  }

  Value attention_output(Value attended) {
    const WeightRef matrix = weight("self_attn.o_proj.weight", {width_, config_.heads * config_.head_size});
    const WeightRef bias = has("self_attn.o_proj.bias") ? weight("self_attn.o_proj.bias", {width_}) : nullptr;
    return graph_.add(Linear{pick_columns(matrix, head_order(config_.heads, false)), bias}, {attended});
  }

  Value feed_forward(Value x) {
    const int size = config_.feed_forward_width;
    const WeightRef both =
        stack_rows({weight("mlp.gate_proj.weight", {size, width_}), weight("mlp.up_proj.weight", {size, width_})});
    Indices columns(round_up(size, kHeadSize));
    Indices rows(2 * columns.size());
    for (int at = 0; at < std::ssize(columns); ++at) {
      const int gate_row = at / kHeadSize * 2 * kHeadSize + at % kHeadSize;
      rows[gate_row] = columns[at] = at < size ? at : kZeros;
      rows[gate_row + kHeadSize] = at < size ? size + at : kZeros;
    }
    const Value hidden = graph_.add(
        GatedLinear{pick_rows(both, rows), config_.is_gemma() ? Activation::gelu_tanh : Activation::silu}, {x});
    return graph_.add(Linear{pick_columns(weight("mlp.down_proj.weight", {width_, size}), columns)}, {hidden});
  }

  Value norm(const std::string& name, Value x) {
    return graph_.add(
        LayerNorm{scaled(weight(name + ".weight", {width_}), config_.gain_offset, 1), nullptr, config_.epsilon}, {x});
  }

  /// Where each channel of the padded heads comes from. Each half of a head is padded, since Rotate pairs them.
  Indices head_order(int heads, bool pairs_neighbours) const {
    const int half = config_.head_size / 2;
    Indices order;
    for (int head = 0; head < heads; ++head) {
      for (int at = 0; at < padded_; ++at) {
        const auto [side, pair] = std::div(at, padded_ / 2);
        order.push_back(pair >= half
                            ? kZeros
                            : head * config_.head_size + (pairs_neighbours ? 2 * pair + side : side * half + pair));
      }
    }
    return order;
  }

  WeightRef frequencies(const formats::LanguageConfig::Rope& rope) const {
    return std::make_shared<Weight>("frequencies", 1, padded_ / 2,
                                    [rope, size = config_.head_size](int, std::span<float> values) {
                                      std::ranges::fill(values, 0);
                                      for (int pair = 0; pair < size / 2; ++pair) {
                                        values[pair] = 1 / std::pow(rope.base, static_cast<float>(2 * pair) / size) /
                                                       rope.divisors[pair % rope.divisors.size()];
                                      }
                                    });
  }

  bool has(const std::string& name) const { return checkpoint_.tensors.contains(scope_ + name); }

  WeightRef weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
    return weight_in(checkpoint_, scope_ + name, shape);
  }

  const formats::LanguageCheckpoint& checkpoint_;
  const formats::LanguageConfig& config_;
  int width_;
  int padded_;
  std::string scope_;
  Graph graph_;
};

}  // namespace

int padded_head_size(const formats::LanguageConfig& config) { return round_up(config.head_size, kHeadSize); }

Graph build_decoder(const formats::LanguageCheckpoint& checkpoint) { return DecoderBuilder(checkpoint).build(); }

}  // namespace hearth::models
