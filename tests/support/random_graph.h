#pragma once

#include <format>

#include "graph/graph.h"
#include "support/weights.h"

namespace hearth::testing {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  /// Both ends included.
  int between(int min, int max) { return min + static_cast<int>(random_() % (max - min + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  float around_one() { return static_cast<float>(between(50, 150)) / 100; }
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return pick(std::vector<T>(choices));
  }
  template <typename T>
  void shuffle(std::vector<T>& items) {
    std::ranges::shuffle(items, random_);
  }
  Matrix matrix(int rows, int columns, float deviation = 1, float mean = 0) {
    return random_matrix(rows, columns, random_, deviation, mean);
  }

 private:
  std::mt19937 random_;
};

/// No sequence of a random graph gets more rows in one run, or more positions in all.
constexpr int kMaxRandomRows = 96;
constexpr int kMaxRandomPositions = 256;
constexpr int kRandomSlots = 4 * kMaxRandomPositions;
constexpr int kRandomPages = 24;

/// What a random graph may contain, besides operations on single rows.
struct GraphRecipe {
  /// Begins the names of its states.
  std::string name;
  /// Convolutions, merges, attention without a cache, and masks under which a row sees later ones.
  bool mixes_rows = false;
  bool has_self_caches = false;
  bool has_lstms = false;
  /// Leaves out paged caches, RoPE, and inputs that are lists but for those of GatherRows and ScatterRows.
  bool is_portable = false;
  /// How many cross-attention KV caches it fills, and which it may read.
  int cross_caches_to_store = 0;
  std::vector<graph::State> cross_caches;
};

/// Makes a valid graph whose values all stay near 1 in size, so that one bound on the error suits them all.
class GraphMaker {
 public:
  GraphMaker(Dice& dice, GraphRecipe recipe) : dice_(dice), recipe_(std::move(recipe)) {}

  graph::Graph make() && {
    x_ = dice_.one_in(3) ? embed(add_input(graph::index_input("tokens"))) : add_input(graph::real_input("x", width()));
    for (int steps = dice_.between(3, 7); steps > 0; --steps) {
      earlier_.push_back(x_);
      x_ = step();
      if (dice_.one_in(4)) graph_.add_output(x_);
    }
    for (int count = 0; count < recipe_.cross_caches_to_store; ++count) store_cross_cache();
    if (dice_.one_in(2)) select_rows();
    if (dice_.one_in(3)) {
      const graph::Linear head = linear(dice_.pick({7, 200, 1100}), shape().width);
      x_ = graph_.add(graph::Logits{head.weight, head.bias}, {x_});
    }
    graph_.add_output(x_);
    if (!recipe_.is_portable && dice_.one_in(6)) compute_on_list();
    return std::move(graph_);
  }

 private:
  using Value = graph::Value;
  using Activation = graph::Activation;
  using Default = graph::Input::Default;

  Value step() {
    std::vector<Value (GraphMaker::*)()> steps = {&GraphMaker::row_step, &GraphMaker::row_step, &GraphMaker::row_step};
    if (recipe_.mixes_rows) steps.insert(steps.end(), {&GraphMaker::convolve, &GraphMaker::attend_to_own_rows});
    if (recipe_.mixes_rows && shape().stride <= 2 && dice_.one_in(2)) steps.push_back(&GraphMaker::merge_rows);
    if (recipe_.has_self_caches && shape().stride == 1) steps.insert(steps.end(), 2, &GraphMaker::attend_to_cache);
    if (recipe_.has_lstms) steps.push_back(&GraphMaker::lstm);
    if (!recipe_.cross_caches.empty()) steps.insert(steps.end(), 2, &GraphMaker::attend_to_cross_cache);
    return (this->*dice_.pick(steps))();
  }

  Value row_step() {
    const int columns = shape().width;
    switch (dice_.between(0, 8)) {
      case 0:
        return graph_.add(graph::Activate{activation()}, {project(width())});
      case 1:
        return residual();
      case 2: {
        const int outputs = width();
        graph::GatedLinear gated{linear(outputs, columns), linear(outputs, columns)};
        gated.gate.activation = dice_.one_in(3) ? Activation::sigmoid : activation();
        return graph_.add(gated, {x_});
      }
      case 3:
        return graph_.add(graph::Norm{dice_.pick({graph::Norm::Kind::layer, graph::Norm::Kind::rms}), gain(columns),
                                      bias(columns), dice_.pick({1e-5F, 0.1F})},
                          {x_});
      case 4: {
        const int count = dice_.between(std::min(columns, 12), columns);
        return graph_.add(graph::Columns{dice_.between(0, columns - count), count}, {x_});
      }
      case 5:
        return graph_.add(graph::AddPositions{weight_of(dice_.matrix(kMaxRandomPositions, columns, 0.5F))},
                          {x_, add_input(graph::position_input("positions", shape().stride))});
      case 6:
        return graph_.add(graph::Magnitude{}, {x_, partner()});
      case 7:
        return graph_.add(graph::ScatterRows{}, {x_, add_input(graph::list_input("replaced", graph::Element::index)),
                                                 add_input(graph::list_input("with", graph::Element::real, columns))});
      default:
        return graph_.add(graph::Activate{activation()}, {graph_.add(graph::Add{}, {x_, partner()})});
    }
  }

  /// Either fused already, or left for fuse_epilogues().
  Value residual() {
    graph::Linear layer = linear(shape().width, shape().width);
    if (dice_.one_in(2)) {
      layer.activation = activation();
      return graph_.add(layer, {x_, dice_.one_in(2) ? x_ : partner()});
    }
    Value y = graph_.add(layer, {x_});
    if (dice_.one_in(2)) y = graph_.add(graph::Activate{activation()}, {y});
    return graph_.add(graph::Add{}, {x_, y});
  }

  /// Another value of x's shape: an earlier one, an input or a projection.
  Value partner() {
    const Value old = dice_.pick(earlier_);
    if (graph_[old].shape == shape()) return old;
    if (dice_.one_in(2)) return project(shape().width);
    return add_input({.name = "other", .width = shape().width, .stride = shape().stride});
  }

  Value merge_rows() { return graph_.add(graph::MergeRows{dice_.between(2, 3), dice_.one_in(2)}, {x_}); }

  Value convolve() {
    graph::Convolution convolution{.kernel = dice_.pick({1, 3, 3, 5, 9}),
                                   .stride = shape().stride > 2 ? 1 : dice_.pick({1, 1, 2, 3})};
    int channels = shape().width;
    if (dice_.one_in(2)) {
      convolution.bands = dice_.pick({1, 4, 5});
      convolution.band_kernel = dice_.pick({1, 3});
      channels = dice_.pick({1, 6, 24, 64});
    }
    int outputs = convolution.bands > 1 ? dice_.pick({16, 24, 64}) : width();
    if (const int kind = dice_.between(0, 2); kind == 1 && channels >= 12) {
      convolution.groups = outputs = channels;
    } else if (kind == 2) {
      convolution.groups = dice_.between(2, 4);
      channels = convolution.groups * dice_.pick({1, 5, 32});
      outputs = convolution.groups * dice_.pick({6, 16});
    }
    const graph::Linear taps = linear(outputs, convolution.taps() * channels / convolution.groups);
    convolution.weight = taps.weight;
    convolution.bias = taps.bias;
    if (dice_.one_in(3)) convolution.activation = activation();
    const int inputs = convolution.bands * channels;
    const Value y = graph_.add(convolution, {inputs == shape().width ? x_ : project(inputs)});
    return dice_.one_in(3) ? graph_.add(graph::Activate{activation()}, {y}) : y;
  }

  Value lstm() {
    const int size = dice_.pick({20, 64, 70});
    const Value gates = project(4 * size);
    const Value state = graph_.add(graph::State{.name = unique(recipe_.name + ".lstm"), .width = size});
    return graph_.add(graph::Lstm{linear(4 * size, size).weight}, {gates, state});
  }

  struct Heads {
    int size;
    int key_width;
  };

  Heads heads() {
    const int size = dice_.pick({16, 24, 64, 64, 64, 80, 128, 200, 256});
    return {size, size * dice_.between(1, size > 100 ? 2 : 3)};
  }
  int query_width(const Heads& heads) { return heads.key_width * dice_.between(1, heads.key_width > 200 ? 2 : 3); }
  graph::Attention attention(int head_size) {
    return {head_size, dice_.around_one() / std::sqrt(static_cast<float>(head_size))};
  }

  /// From a Linear each, or from the columns of one, which need not start at a multiple of anything.
  std::vector<Value> projections(const std::vector<int>& widths) {
    int first = dice_.pick({0, 0, 3});
    int total = first;
    for (const int each : widths) total += each;
    const Value joined = dice_.one_in(3) ? graph::kNone : project(total);
    std::vector<Value> parts;
    for (const int each : widths) {
      parts.push_back(joined == graph::kNone ? project(each) : graph_.add(graph::Columns{first, each}, {joined}));
      first += each;
    }
    return parts;
  }

  graph::AttentionInputs self_inputs(const Heads& heads) {
    std::vector<Value> qkv = projections({query_width(heads), heads.key_width, heads.key_width});
    if (!recipe_.is_portable && dice_.one_in(3)) {
      const Value angles = graph_.add(graph::RopeAngles{weight_of(dice_.matrix(1, heads.size / 2, 0.1F))},
                                      {add_input(graph::position_input("positions", shape().stride))});
      const bool has_gain = dice_.one_in(2);
      for (const int part : {0, 1}) {
        const graph::Rope rope{has_gain ? gain(graph_[qkv[part]].shape.width) : nullptr, 1e-6F};
        qkv[part] = graph_.add(rope, {qkv[part], angles});
      }
    }
    return {qkv[0], qkv[1], qkv[2]};
  }

  void choose_mask(graph::Mask& mask, graph::AttentionInputs& inputs, bool is_causal) {
    using Groups = graph::Mask::Groups;
    mask = {is_causal, dice_.pick({0, 0, 1, 5, 70}),
            dice_.pick({Groups::causal, Groups::bidirectional, Groups::bidirectional_in_window})};
    if (recipe_.mixes_rows && shape().stride == 1 && !dice_.one_in(3))
      inputs.token_types = add_input({.name = "types", .element = graph::Element::index, .if_unbound = Default::zeros});
  }

  Value key_bias() {
    if (dice_.one_in(2)) return graph::kNone;
    if (dice_.one_in(2)) return project(1);
    return add_input({.name = "key_bias", .stride = shape().stride, .if_unbound = Default::zeros});
  }

  Value attend_to_own_rows() {
    const Heads chosen = heads();
    graph::AttentionInputs inputs = self_inputs(chosen);
    graph::Attention operation = attention(chosen.size);
    choose_mask(operation.mask, inputs, /*is_causal=*/dice_.one_in(2));
    inputs.key_bias = key_bias();
    if (dice_.one_in(2)) {
      const int channels = graph_[inputs.queries].shape.width;
      const int reach = kMaxRandomRows / shape().stride + dice_.between(0, 9);
      operation.relative = {weight_of(dice_.matrix(channels, 2 * reach + 1, 0.7F)), bias(channels)};
    }
    return graph_.add_attention(operation, inputs);
  }

  Value attend_to_cache() {
    // Caches of one shape may share a tensor.
    if (cached_heads_.size == 0 || dice_.one_in(2)) cached_heads_ = heads();
    graph::AttentionInputs inputs = self_inputs(cached_heads_);
    graph::Attention operation = attention(cached_heads_.size);
    choose_mask(operation.mask, inputs, /*is_causal=*/!recipe_.mixes_rows || !dice_.one_in(4));
    const bool is_paged = !recipe_.is_portable && dice_.one_in(2);
    inputs.cache = graph_.add(graph::State{
        unique(recipe_.name + ".self"), is_paged ? graph::State::Kind::paged_cache : graph::State::Kind::slot_cache,
        cached_heads_.key_width, cached_heads_.size, is_paged ? kRandomPages : kRandomSlots,
        /*is_exact=*/is_paged && !dice_.one_in(3)});
    return graph_.add_attention(operation, inputs);
  }

  void store_cross_cache() {
    const Heads chosen = heads();
    const std::vector<Value> kv = projections({chosen.key_width, chosen.key_width});
    const Value cache =
        graph_.add(graph::State{unique(recipe_.name + ".cross"), graph::State::Kind::cross_cache, chosen.key_width,
                                chosen.size, kMaxRandomRows / shape().stride + dice_.between(1, 40)});
    graph_.add(graph::StoreCrossCache{}, {kv[0], kv[1], cache, key_bias()});
  }

  Value attend_to_cross_cache() {
    const graph::State state = dice_.pick(recipe_.cross_caches);
    const Value queries = projections({query_width({state.head_size, state.width})})[0];
    const Value cache = graph_.add(state);
    const graph::Attention operation = attention(state.head_size);
    if (dice_.one_in(3)) {
      const int head = dice_.between(0, graph_[queries].shape.width / state.head_size - 1);
      graph_.add_output(graph_.add(graph::CrossScores{head, operation.scale}, {queries, cache}));
    }
    return graph_.add_attention(operation, {.queries = queries, .cache = cache});
  }

  void select_rows() {
    const Value rows = add_input(graph::list_input("selected", graph::Element::index));
    const Value other = dice_.one_in(2) ? graph_.add(graph::GatherRows{}, {partner(), rows}) : graph::kNone;
    x_ = graph_.add(graph::GatherRows{}, {x_, rows});
    if (other != graph::kNone) x_ = graph_.add(graph::Add{}, {project(shape().width), other});
  }

  void compute_on_list() {
    x_ = dice_.one_in(2) ? embed(add_input(graph::list_input("list", graph::Element::index)))
                         : add_input(graph::list_input("list", graph::Element::real, width()));
    graph_.add_output(project(width()));
  }

  graph::Shape shape() const { return graph_[x_].shape; }
  int width() { return dice_.pick({13, 24, 64, 70, 96, 128, 130}); }
  Activation activation() {
    return dice_.pick({Activation::none, Activation::gelu, Activation::relu, Activation::silu, Activation::gelu_tanh});
  }
  std::string unique(const std::string& name) const { return std::format("{}.{}", name, graph_.size()); }

  Value add_input(graph::Input input) {
    input.name = unique(input.name);
    return graph_.add(std::move(input));
  }
  Value embed(Value tokens) {
    return graph_.add(graph::Embed{weight_of(dice_.matrix(50, width())), dice_.pick({1.F, 0.7F})}, {tokens});
  }
  Value project(int outputs) { return graph_.add(linear(outputs, shape().width), {x_}); }

  graph::WeightRef gain(int columns) { return weight_of(dice_.matrix(1, columns, 0.2F, 1)); }
  graph::WeightRef bias(int columns) { return dice_.one_in(3) ? nullptr : weight_of(dice_.matrix(1, columns, 0.3F)); }
  graph::Linear linear(int outputs, int inputs) {
    return {weight_of(dice_.matrix(outputs, inputs, 1 / std::sqrt(static_cast<float>(inputs)))), bias(outputs)};
  }

  Dice& dice_;
  GraphRecipe recipe_;
  graph::Graph graph_;
  Value x_ = graph::kNone;
  std::vector<Value> earlier_;
  Heads cached_heads_{};
};

}  // namespace hearth::testing
