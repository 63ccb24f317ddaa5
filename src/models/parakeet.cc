// NVIDIA's Parakeet: a FastConformer encoder, and either a CTC head or a token-and-duration transducer (TDT).

#include "models/parakeet.h"

#include <cmath>
#include <format>

#include "graph/passes.h"
#include "models/position_keys.h"
#include "models/weights.h"

namespace hearth::models {
namespace {

using namespace graph;

class ParakeetBuilder {
 public:
  explicit ParakeetBuilder(const formats::ParakeetCheckpoint& checkpoint)
      : checkpoint_(checkpoint), config_(checkpoint.config), width_(config_.width) {}

  Graph encoder() && {
    Value x = subsample(graph_.add(real_input(kFeatures, config_.mel_bands)));
    const PositionKeys position_keys(width_, kParakeetMaxFrames - 1);
    for (int layer = 0; layer < config_.layers; ++layer) {
      scope_ = std::format("encoder.layers.{}.", layer);
      x = graph_.add(Add{}, {x, half_feed_forward("feed_forward1", norm("norm_feed_forward1", x))});
      x = graph_.add(Add{}, {x, attention(norm("norm_self_att", x), position_keys)});
      x = graph_.add(Add{}, {x, convolution_module(norm("norm_conv", x))});
      x = graph_.add(Add{}, {x, half_feed_forward("feed_forward2", norm("norm_feed_forward2", x))});
      x = norm("norm_out", x);
    }
    scope_.clear();
    const Linear head = config_.transducer ? linear("encoder_projector", {config_.transducer->width, width_})
                                           : linear("ctc_head", {config_.vocabulary_size, width_, 1});
    graph_.add_output(graph_.add(head, {x}));
    return fuse_epilogues(graph_);
  }

  Graph predictor() && {
    const int width = config_.transducer->width;
    scope_ = "decoder.";
    Value x = graph_.add(Embed{weight("embedding.weight", {config_.vocabulary_size, width})},
                         {graph_.add(index_input(kTokens))});
    for (int layer = 0; layer < config_.transducer->layers; ++layer) {
      const auto matrix = [&](const char* side) {
        return weight(std::format("lstm.weight_{}_l{}", side, layer), {4 * width, width});
      };
      const auto bias = [&](const char* side) {
        return weight(std::format("lstm.bias_{}_l{}", side, layer), {4 * width});
      };
      const Value gates = graph_.add(Linear{matrix("ih"), sum_of(bias("ih"), bias("hh"))}, {x});
      x = graph_.add(Lstm{matrix("hh")},
                     {gates, graph_.add(State{.name = std::format("lstm.{}", layer), .width = width})});
    }
    graph_.add_output(graph_.add(linear("decoder_projector", {width, width}), {x}));
    return graph_;
  }

  Graph joint() && {
    const int width = config_.transducer->width;
    const int durations = static_cast<int>(config_.transducer->durations.size());
    const Value sum =
        graph_.add(Add{}, {graph_.add(real_input(kEncoded, width)), graph_.add(real_input(kPredicted, width))});
    const Value hidden = activate(Activation::relu, sum);
    const Linear head = linear("joint.head", {config_.vocabulary_size + durations, width});
    const Linear tokens = outputs_of(head, 0, config_.vocabulary_size);
    graph_.add_output(graph_.add(Logits{tokens.weight, tokens.bias}, {hidden}));
    graph_.add_output(graph_.add(outputs_of(head, config_.vocabulary_size, durations), {hidden}));
    return graph_;
  }

 private:
  /// Halves time and frequency three times, with the features as an image of one channel.
  Value subsample(Value x) {
    scope_ = "encoder.subsampling.";
    const int channels = config_.subsampling_channels;
    int bands = config_.mel_bands;
    const auto convolve = [&](int index, int kernel, int stride, int inputs_per_group, int groups) {
      const Linear taps = linear(std::format("layers.{}", index), {channels, inputs_per_group, kernel, kernel});
      const Convolution convolution{taps.weight, taps.bias, kernel, stride, groups, bands, kernel};
      bands = convolution.output_bands();
      x = graph_.add(convolution, {x});
    };
    convolve(0, /*kernel=*/3, /*stride=*/2, /*inputs_per_group=*/1, /*groups=*/1);
    x = activate(Activation::relu, x);
    for (const int depthwise : {2, 5}) {
      convolve(depthwise, /*kernel=*/3, /*stride=*/2, /*inputs_per_group=*/1, /*groups=*/channels);
      convolve(depthwise + 1, /*kernel=*/1, /*stride=*/1, /*inputs_per_group=*/channels, /*groups=*/1);
      x = activate(Activation::relu, x);
    }

    // The checkpoint flattens a row as [channel][band], and the graph holds it as [band][channel].
    Indices order(bands * channels);
    for (int at = 0; at < bands * channels; ++at) order[at] = at % channels * bands + at / channels;
    const Linear flatten = linear("linear", {width_, bands * channels});
    const float factor = config_.scale_input ? std::sqrt(static_cast<float>(width_)) : 1;
    return graph_.add(times({pick_columns(flatten.weight, order), flatten.bias}, factor), {x});
  }

  Value half_feed_forward(const std::string& name, Value x) {
    const int size = config_.feed_forward_width;
    x = activate(Activation::silu, graph_.add(linear(name + ".linear1", {size, width_}, config_.attention_bias), {x}));
    return graph_.add(times(linear(name + ".linear2", {width_, size}, config_.attention_bias), 0.5F), {x});
  }

  /// A score is (q + u) . k + (q + v) . position key. With u in the queries' bias, the second term lacks only v - u.
  Value attention(Value x, const PositionKeys& position_keys) {
    const int head_size = width_ / config_.heads;
    const auto per_channel = [&](const char* name) { return as_one_row(weight(name, {config_.heads, head_size})); };
    const WeightRef u = per_channel("self_attn.bias_u");
    const WeightRef v = per_channel("self_attn.bias_v");
    std::vector<WeightRef> weights;
    std::vector<WeightRef> biases;
    for (const std::string part : {"q", "k", "v"}) {
      const Linear given = linear("self_attn." + part + "_proj", {width_, width_}, config_.attention_bias);
      weights.push_back(given.weight);
      biases.push_back(given.bias ? given.bias : zeros(width_));
    }
    biases[0] = sum_of(biases[0], u);
    const Value qkv = graph_.add(Linear{stack_rows(weights), join_columns(biases)}, {x});
    const auto part = [&](int index) { return graph_.add(Columns{index * width_, width_}, {qkv}); };
    const Attention relative{
        .head_size = head_size,
        .scale = 1 / std::sqrt(static_cast<float>(head_size)),
        .relative = {position_keys.project(weight("self_attn.relative_k_proj.weight", {width_, width_})),
                     sum_of(v, u, -1)}};
    const Value attended = graph_.add_attention(relative, {part(0), part(1), part(2)});
    return graph_.add(linear("self_attn.o_proj", {width_, width_}, config_.attention_bias), {attended});
  }

  Value convolution_module(Value x) {
    const bool biased = config_.convolution_bias;
    const Linear both = linear("conv.pointwise_conv1", {2 * width_, width_, 1}, biased);
    GatedLinear glu{.gate = outputs_of(both, width_, width_), .up = outputs_of(both, 0, width_)};
    glu.gate.activation = Activation::sigmoid;
    x = graph_.add(glu, {x});
    const Linear taps =
        with_batch_norm(linear("conv.depthwise_conv", {width_, 1, config_.kernel_size}, biased), "conv.norm");
    x = graph_.add(
        Convolution{.weight = taps.weight, .bias = taps.bias, .kernel = config_.kernel_size, .groups = width_}, {x});
    return graph_.add(linear("conv.pointwise_conv2", {width_, width_, 1}, biased), {activate(Activation::silu, x)});
  }

  /// At inference BatchNorm scales and shifts each channel, so it folds into the layer before it.
  Linear with_batch_norm(const Linear& layer, const std::string& name) const {
    const auto statistic = [&](const char* part) { return weight(name + part, {width_}); };
    const auto factors = [gain = statistic(".weight"), variance = statistic(".running_var")] {
      constexpr float kEpsilon = 1e-5F;
      std::vector<float> values = read_all(*gain);
      std::ranges::transform(values, read_all(*variance), values.begin(),
                             [](float each, float spread) { return each / std::sqrt(spread + kEpsilon); });
      return values;
    };
    const WeightRef factor = std::make_shared<Weight>(
        name, 1, width_, [=](int, std::span<float> values) { std::ranges::copy(factors(), values.begin()); });
    const WeightRef centred = sum_of(layer.bias ? layer.bias : zeros(width_), statistic(".running_mean"), -1);
    return {scale_rows(layer.weight, factor), sum_of(statistic(".bias"), product_of(centred, factor))};
  }

  static Linear times(const Linear& layer, float factor) {
    return {scaled(layer.weight, 0, factor), scaled(layer.bias, 0, factor)};
  }

  static Linear outputs_of(const Linear& layer, int first, int count) {
    Indices outputs = in_order(count);
    for (int& output : outputs) output += first;
    return {pick_rows(layer.weight, outputs), pick_columns(layer.bias, outputs)};
  }

  Value activate(Activation activation, Value x) { return graph_.add(Activate{activation}, {x}); }

  Value norm(const std::string& name, Value x) {
    return graph_.add(Norm{Norm::Kind::layer, weight(name + ".weight", {width_}), weight(name + ".bias", {width_})},
                      {x});
  }

  Linear linear(const std::string& name, const std::vector<std::int64_t>& shape, bool has_bias = true) const {
    return {weight(name + ".weight", shape), has_bias ? weight(name + ".bias", {shape[0]}) : nullptr};
  }

  WeightRef weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
    return weight_in(checkpoint_, scope_ + name, shape);
  }

  const formats::ParakeetCheckpoint& checkpoint_;
  const formats::ParakeetConfig& config_;
  const int width_;
  std::string scope_;
  Graph graph_;
};

}  // namespace

Module build_parakeet(const formats::ParakeetCheckpoint& checkpoint) {
  Module module{{ParakeetBuilder(checkpoint).encoder()}, checkpoint.weight_files};
  if (checkpoint.config.transducer) {
    module.graphs.push_back(ParakeetBuilder(checkpoint).predictor());
    module.graphs.push_back(ParakeetBuilder(checkpoint).joint());
  }
  return module;
}

}  // namespace hearth::models
