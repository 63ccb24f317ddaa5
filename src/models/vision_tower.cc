#include "models/vision_tower.h"

#include <cmath>
#include <format>

#include "formats/named_tensors.h"
#include "graph/passes.h"
#include "models/weights.h"

namespace hearth::models {
namespace {

using namespace graph;

class VisionBuilder {
 public:
  explicit VisionBuilder(const formats::LanguageCheckpoint& checkpoint)
      : checkpoint_(checkpoint), config_(*checkpoint.vision), width_(config_.width) {}

  Graph build() && {
    const int patch = config_.patch_size;
    const Indices order = patch_order(config_);
    Value x = graph_.add(real_input(kFeatures, 3 * patch * patch));
    x = graph_.add(linear("embeddings.patch_embedding", {width_, 3, patch, patch}), {x});
    const WeightRef positions = weight("embeddings.position_embedding.weight", {std::ssize(order), width_});
    x = graph_.add(AddPositions{pick_rows(positions, order)}, {x, graph_.add(position_input(kPositions))});
    for (int layer = 0; layer < config_.layers; ++layer) {
      const std::string scope = std::format("encoder.layers.{}.", layer);
      x = graph_.add(Add{}, {x, attention(scope + "self_attn.", norm(scope + "layer_norm1", x))});
      x = graph_.add(Add{}, {x, feed_forward(scope + "mlp.", norm(scope + "layer_norm2", x))});
    }
    graph_.add_output(project(norm("post_layernorm", x)));
    return fuse_epilogues(graph_);
  }

 private:
  Value attention(const std::string& scope, Value x) {
    std::vector<WeightRef> weights;
    std::vector<WeightRef> biases;
    for (const std::string part : {"q", "k", "v"}) {
      const Linear given = linear(scope + part + "_proj", {width_, width_});
      weights.push_back(given.weight);
      biases.push_back(given.bias);
    }
    const Value qkv = graph_.add(Linear{stack_rows(weights), join_columns(biases)}, {x});
    const auto part = [&](int index) { return graph_.add(Columns{index * width_, width_}, {qkv}); };
    const int head_size = width_ / config_.heads;
    const Attention plain{head_size, 1 / std::sqrt(static_cast<float>(head_size))};
    const Value attended = graph_.add_attention(plain, {part(0), part(1), part(2)});
    return graph_.add(linear(scope + "out_proj", {width_, width_}), {attended});
  }

  Value feed_forward(const std::string& scope, Value x) {
    x = graph_.add(linear(scope + "fc1", {config_.feed_forward_width, width_}), {x});
    x = graph_.add(Activate{Activation::gelu_tanh}, {x});
    return graph_.add(linear(scope + "fc2", {width_, config_.feed_forward_width}), {x});
  }

  Value project(Value x) {
    const int count = config_.merged_side * config_.merged_side;
    const int outputs = checkpoint_.config.width;
    x = graph_.add(MergeRows{count, config_.is_gemma}, {x});
    if (!config_.is_gemma) {
      return graph_.add(Linear{weight("connector.modality_projection.proj.weight", {outputs, count * width_})}, {x});
    }
    const WeightRef gain =
        scaled(weight("multi_modal_projector.mm_soft_emb_norm.weight", {width_}), config_.gain_offset, 1);
    x = graph_.add(Norm{Norm::Kind::rms, gain, nullptr, config_.epsilon}, {x});
    return graph_.add(Linear{transposed("multi_modal_projector.mm_input_projection_weight", width_, outputs)}, {x});
  }

  WeightRef transposed(const std::string& name, int inputs, int outputs) const {
    Tensor tensor = formats::require_tensor(checkpoint_.path, checkpoint_.tensors, name, {inputs, outputs});
    tensor.shape = {std::int64_t{inputs} * outputs, 1};
    const WeightRef each = weight_of(tensor, name, checkpoint_.path);
    return std::make_shared<Weight>(name, outputs, inputs, [=](int row, std::span<float> values) {
      for (int input = 0; input < inputs; ++input) each->read_row(input * outputs + row, values.subspan(input, 1));
    });
  }

  Value norm(const std::string& name, Value x) {
    return graph_.add(
        Norm{Norm::Kind::layer, weight(name + ".weight", {width_}), weight(name + ".bias", {width_}), config_.epsilon},
        {x});
  }

  Linear linear(const std::string& name, const std::vector<std::int64_t>& shape) const {
    return {weight(name + ".weight", shape), weight(name + ".bias", {shape[0]})};
  }

  WeightRef weight(const std::string& name, const std::vector<std::int64_t>& shape) const {
    return weight_in(checkpoint_, name, shape);
  }

  const formats::LanguageCheckpoint& checkpoint_;
  const formats::VisionConfig& config_;
  int width_;
  Graph graph_;
};

}  // namespace

std::vector<int> patch_order(const formats::VisionConfig& config) {
  const int side = config.patches_per_side();
  const int merged = config.merged_side;
  std::vector<int> order;
  for (int token = 0; token < config.tokens_per_view(); ++token) {
    const auto [y, x] = std::div(token, config.tokens_per_side());
    for (int at = 0; at < merged * merged; ++at)
      order.push_back((y * merged + at / merged) * side + x * merged + at % merged);
  }
  return order;
}

Graph build_vision_tower(const formats::LanguageCheckpoint& checkpoint) { return VisionBuilder(checkpoint).build(); }

}  // namespace hearth::models
