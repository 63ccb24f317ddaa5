#include "backends/ggml/lowering.h"

#include <algorithm>

#include "base/fail.h"

namespace hearth::ggml {
namespace {

/// More than the lowering of any node makes.
std::size_t max_tensors(const graph::Graph& graph, std::size_t parts) {
  std::size_t count = 2 * graph.outputs().size();
  for (const graph::Node& node : graph.nodes()) {
    count += node.is<graph::Attention>() ? 16 + 48 * parts : 40;
    if (node.is<graph::Convolution>()) count += 8 * node.as<graph::Convolution>().taps();
  }
  return count;
}

bool is_all_zeros(const std::vector<float>& values) { return std::ranges::count(values, 0.F) == std::ssize(values); }

/// A value is [width, rows] in ggml's order. The rows of all contexts go through each matmul together, and only
/// attention takes them apart.
class Lowering {
 public:
  Lowering(const graph::Graph& graph, const feed::Feed& feed, const feed::Piece& piece, const Target& target)
      : graph_(graph),
        feed_(feed),
        target_(target),
        whole_{piece, {piece.rows}},
        parts_(parts_of(feed, piece)),
        result_{make_arena(max_tensors(graph, parts_.size()))},
        arena_(result_.arena.get()),
        build_(arena_, target) {
    result_.graph = ggml_new_graph_custom(arena_, max_tensors(graph, parts_.size()), false);
  }

  Lowered run() && {
    for (; value_ < graph_.size(); ++value_) {
      values_.push_back(std::visit(*this, node().operation));
      if (values_.back() != nullptr) compute(values_.back());
    }
    for (const graph::Value output : graph_.outputs()) result_.outputs.push_back(read_back(value(output)));
    return std::move(result_);
  }

  /// value() makes an input's tensor if a node reads it.
  Tensor operator()(const graph::Input&) { return nullptr; }
  Tensor operator()(const graph::State&) { return nullptr; }

  Tensor operator()(const graph::Embed& embed) {
    Tensor rows = ggml_get_rows(arena_, target_.weights[embed.table], in(0));
    return embed.scale == 1 ? rows : ggml_scale(arena_, rows, embed.scale);
  }

  Tensor operator()(const graph::AddPositions& add) {
    return ggml_add(arena_, in(0), ggml_get_rows(arena_, target_.weights[add.table], in(1)));
  }

  Tensor operator()(const graph::MergeRows& merge) {
    Tensor x = in(0);
    Tensor merged = ggml_reshape_2d(arena_, x, x->ne[0] * merge.count, x->ne[1] / merge.count);
    if (!merge.averages) return merged;
    Tensor by_column = ggml_transpose(arena_, ggml_reshape_3d(arena_, x, x->ne[0], merge.count, merged->ne[1]));
    Tensor sums = ggml_reshape_2d(arena_, ggml_sum_rows(arena_, ggml_cont(arena_, by_column)), width(), merged->ne[1]);
    return ggml_scale(arena_, sums, 1.F / static_cast<float>(merge.count));
  }

  Tensor operator()(const graph::Columns& columns) {
    return build_.columns(value(node().inputs[0]), columns.first, columns.count);
  }

  Tensor operator()(const graph::GatherRows&) { return ggml_get_rows(arena_, in(0), array(Kind::selected, whole_)); }

  Tensor operator()(const graph::ScatterRows&) {
    return ggml_add(arena_, ggml_mul(arena_, in(0), array(Kind::kept, whole_)), array(Kind::replacements, whole_));
  }

  Tensor operator()(const graph::Linear& linear) { return build_.plus(build_.linear(in(0), linear), in(1)); }
  Tensor operator()(const graph::GatedLinear& gated) {
    Tensor x = in(0);
    return ggml_mul(arena_, build_.linear(x, gated.gate), build_.linear(x, gated.up));
  }
  Tensor operator()(const graph::Logits& logits) { return build_.linear(in(0), {logits.weight, logits.bias}); }
  Tensor operator()(const graph::Convolution& convolution) { return build_.convolve(in(0), convolution); }

  Tensor operator()(const graph::Norm& norm) {
    Tensor normal = (norm.kind == graph::Norm::Kind::layer ? ggml_norm : ggml_rms_norm)(arena_, in(0), norm.epsilon);
    return build_.plus(ggml_mul(arena_, normal, target_.weights[norm.gain]), target_.weights[norm.bias]);
  }

  Tensor operator()(const graph::Activate& activate) { return build_.activated(in(0), activate.activation); }
  Tensor operator()(const graph::Add&) { return ggml_add(arena_, in(0), in(1)); }
  Tensor operator()(const graph::Magnitude&) {
    return ggml_sqrt(arena_, ggml_add(arena_, ggml_sqr(arena_, in(0)), ggml_sqr(arena_, in(1))));
  }

  /// One step: a piece of such a graph has one row.
  Tensor operator()(const graph::Lstm& lstm) {
    Tensor before = array(Kind::recurrent, whole_);
    Tensor gates = ggml_add(arena_, in(0), build_.linear(build_.rows(before, 0, 1), {lstm.weight}));
    const auto gate = [&](int index) { return build_.columns(gates, index * width(), width()); };
    const auto gated = [&](int index, Tensor x) { return ggml_mul(arena_, ggml_sigmoid(arena_, gate(index)), x); };
    Tensor cell = ggml_add(arena_, gated(1, build_.rows(before, 1, 1)), gated(0, ggml_tanh(arena_, gate(2))));
    Tensor hidden = gated(3, ggml_tanh(arena_, cell));
    result_.host_states.emplace_back(read_back(ggml_concat(arena_, hidden, cell, 1)),
                                     &whole_.context().recurrent[state(1).name]);
    return hidden;
  }

  Tensor operator()(const graph::Attention& attention) {
    const auto inputs = graph::AttentionInputs::of(node().inputs);
    if (inputs.cache == graph::kNone) return attend_to_own_rows(attention, inputs);
    Tensor all = nullptr;
    for (Part& part : parts_) {
      Tensor rows = inputs.keys == graph::kNone ? attend_to_cross_cache(attention, inputs, part)
                                                : attend_to_slots(attention, inputs, part);
      all = all == nullptr ? rows : ggml_concat(arena_, all, rows, 1);
    }
    return all;
  }

  Tensor operator()(const graph::StoreCrossCache&) {
    Context& context = whole_.context();
    context.reserve(state(2), state(2).capacity, target_.kept_type, target_.device);
    const KvCache& cache = context.caches.at(state(2).name);
    Tensor keys = value(node().inputs[0]);
    compute(ggml_cpy(arena_, keys, build_.rows(cache.keys(), 0, keys->ne[1])));
    compute(ggml_cpy(arena_, value(node().inputs[1]), build_.rows(cache.values(), 0, keys->ne[1])));
    std::vector<float>& bias = context.key_biases[state(2).name];
    bias.assign(keys->ne[1], 0);
    if (may_be_nonzero(node().input(3))) result_.host_states.emplace_back(read_back(in(3)), &bias);
    return nullptr;
  }

  Tensor operator()(const graph::CrossScores& scores) {
    const graph::State& cache = state(1);
    const Part& part = parts_.front();
    const auto head = [&](Tensor x, int index) {
      return build_.dense(build_.columns(x, index * cache.head_size, cache.head_size));
    };
    Tensor queries = value(node().inputs[0]);
    Tensor keys = build_.rows(part.context().caches.at(cache.name).keys(), 0, part.extents.cross_rows);
    const int group = static_cast<int>(queries->ne[0]) / cache.width;
    return ggml_scale(arena_, build_.product(head(keys, scores.head / group), head(queries, scores.head)),
                      scores.scale);
  }

  Tensor operator()(const auto&) {
    fail<std::logic_error>("{} has no lowering for ggml", graph::name_of(node().operation));
  }

 private:
  using Kind = feed::Array::Kind;

  /// Some of the run's rows, and the inputs that all layers share for them.
  struct Part {
    feed::Piece piece;
    graph::Extents extents;
    std::map<std::string, Tensor> inputs;
    std::map<std::vector<float>, Tensor> cross_masks;

    Context& context() const { return *static_cast<Context*>(piece.context); }
  };

  static std::vector<Part> parts_of(const feed::Feed& feed, const feed::Piece& piece) {
    std::vector<Part> parts;
    for (const feed::Piece& part : feed.split_by_context(piece)) parts.push_back({part, feed.extents_of(part)});
    return parts;
  }

  const graph::Node& node() const { return graph_[value_]; }
  const graph::State& state(int port) const { return graph_[node().inputs[port]].as<graph::State>(); }
  int width() const { return node().shape.width; }
  void compute(Tensor tensor) { ggml_build_forward_expand(result_.graph, tensor); }

  /// May be a view with gaps.
  Tensor value(graph::Value index) {
    return graph_[index].is<graph::Input>() ? array({Kind::input, index}, whole_) : values_[index];
  }
  /// Null for an input that the node lacks.
  Tensor in(int port) {
    return node().input(port) == graph::kNone ? nullptr : build_.dense(value(node().inputs[port]));
  }

  /// The allocator would reuse the memory under a view or an input, so those are copied.
  Tensor read_back(Tensor x) {
    if (x->view_src != nullptr || x->op == GGML_OP_NONE) x = ggml_cont(arena_, x);
    ggml_set_output(x);
    compute(x);
    return x;
  }

  template <typename Element>
  Tensor upload(const std::vector<Element>& values, std::int64_t columns, ggml_type type) {
    Tensor tensor = ggml_new_tensor_2d(arena_, type, columns, std::ssize(values) / columns);
    ggml_set_input(tensor);
    const auto bytes = std::as_bytes(std::span(values));
    result_.inputs.emplace_back(tensor, std::vector(bytes.begin(), bytes.end()));
    return tensor;
  }

  Tensor array(Kind kind, Part& part) { return array({kind, value_}, part); }
  Tensor array(const feed::Array& wanted, Part& part) {
    Tensor& tensor = part.inputs[wanted.name(graph_)];
    if (tensor != nullptr) return tensor;
    const feed::Values values = feed_.values_of(wanted, part.piece, part.extents);
    tensor = wanted.holds_indices(graph_) ? upload(values.indices, values.columns, GGML_TYPE_I32)
                                          : upload(values.reals, values.columns, GGML_TYPE_F32);
    if (wanted.kind == Kind::slot_mask) tensor = build_.kept(tensor);
    return tensor;
  }

  /// A whole window's key bias is all zeros, and attention is then faster without a mask.
  bool may_be_nonzero(graph::Value bias) const {
    if (bias == graph::kNone) return false;
    return !graph_[bias].is<graph::Input>() ||
           !is_all_zeros(feed_.values_of({Kind::input, bias}, whole_.piece, whole_.extents).reals);
  }

  /// ggml does not broadcast a mask over queries.
  Tensor for_each_query(Tensor bias, std::int64_t queries) {
    const std::int64_t keys = ggml_nelements(bias);
    return ggml_repeat_4d(arena_, ggml_reshape_1d(arena_, bias, keys), keys, queries, 1, 1);
  }

  Tensor attend_to_own_rows(const graph::Attention& attention, const graph::AttentionInputs& inputs) {
    Tensor queries = value(inputs.queries);
    const std::string name = std::format("{}+{}", feed::Array{Kind::causal_mask, value_}.name(graph_), inputs.key_bias);
    const auto [mask, is_new] = whole_.inputs.try_emplace(name);
    if (is_new) {
      Tensor sum = attention.mask.is_causal ? array(Kind::causal_mask, whole_) : nullptr;
      if (may_be_nonzero(inputs.key_bias))
        sum = build_.plus(sum, for_each_query(build_.dense(value(inputs.key_bias)), queries->ne[1]));
      if (sum != nullptr) mask->second = build_.kept(sum);
    }
    Tensor bias =
        attention.relative.keys ? build_.position_scores(attention, queries, array(Kind::distances, whole_)) : nullptr;
    return build_.attend(attention, queries, build_.kept(value(inputs.keys)), build_.kept(value(inputs.values)),
                         mask->second, bias);
  }

  /// A sequence that runs whole may have a stride, and a part of a larger piece has none.
  Tensor rows_of(graph::Value index, const Part& part) {
    if (parts_.size() == 1) return value(index);
    return build_.rows(value(index), part.piece.first - whole_.piece.first, part.piece.rows);
  }

  Tensor attend_to_slots(const graph::Attention& attention, const graph::AttentionInputs& inputs, Part& part) {
    const auto& cache = graph_[inputs.cache].as<graph::State>();
    // One context may have several parts, and its cache must not move between them.
    int needed = 0;
    for (const Part& each : parts_) {
      if (each.piece.context == part.piece.context) needed = std::max(needed, each.extents.cache_slots);
    }
    part.context().reserve(cache, feed::slots_to_allocate(needed, cache.capacity), target_.kept_type, target_.device);
    const KvCache& kept = part.context().caches.at(cache.name);
    const auto stored = [&](Tensor all, graph::Value fresh) {
      Tensor updated = ggml_set_rows(arena_, all, rows_of(fresh, part), array(Kind::slots, part));
      return build_.rows(updated, 0, part.extents.cache_slots);
    };
    return build_.attend(attention, rows_of(inputs.queries, part), stored(kept.keys(), inputs.keys),
                         stored(kept.values(), inputs.values), array(Kind::slot_mask, part));
  }

  Tensor attend_to_cross_cache(const graph::Attention& attention, const graph::AttentionInputs& inputs, Part& part) {
    const std::string& name = graph_[inputs.cache].as<graph::State>().name;
    const KvCache& kept = part.context().caches.at(name);
    const std::vector<float>& bias = part.context().key_biases.at(name);
    Tensor queries = rows_of(inputs.queries, part);
    Tensor& mask = part.cross_masks[bias];
    if (!is_all_zeros(bias) && (mask == nullptr || mask->ne[1] != queries->ne[1]))
      mask = build_.kept(for_each_query(upload(bias, std::ssize(bias), GGML_TYPE_F32), queries->ne[1]));
    return build_.attend(attention, queries, build_.rows(kept.keys(), 0, part.extents.cross_rows),
                         build_.rows(kept.values(), 0, part.extents.cross_rows), mask);
  }

  const graph::Graph& graph_;
  const feed::Feed& feed_;
  const Target& target_;
  Part whole_;
  std::vector<Part> parts_;
  Lowered result_;
  ggml_context* arena_;
  Builder build_;

  graph::Value value_ = 0;
  std::vector<Tensor> values_;
};

}  // namespace

Lowered lower(const graph::Graph& graph, const feed::Feed& feed, const feed::Piece& piece, const Target& target) {
  return Lowering(graph, feed, piece, target).run();
}

}  // namespace hearth::ggml
