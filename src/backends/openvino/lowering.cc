#include "backends/openvino/lowering.h"

#include <map>

#include "backends/feed/arrays.h"
#include "backends/openvino/builders.h"
#include "base/arithmetic.h"
#include "base/fail.h"

namespace hearth::openvino {
namespace {

Tensor activated(const Tensor& x, graph::Activation activation) {
  switch (activation) {
    case graph::Activation::none:
      break;
    case graph::Activation::gelu:
      return make<ops::Gelu>(x);
    case graph::Activation::gelu_tanh:
      return make<ops::Gelu>(x, ov::op::GeluApproximationMode::TANH);
    case graph::Activation::relu:
      return make<ops::Relu>(x);
    case graph::Activation::silu:
      return make<ops::Swish>(x);
    case graph::Activation::sigmoid:
      return make<ops::Sigmoid>(x);
  }
  return x;
}

/// From [1, rows, bands, channels] to a row for each output row and band, with the inputs of all its taps.
Tensor im2col(const Tensor& image, const graph::Convolution& convolution) {
  const Tensor margins = integers({0, convolution.kernel / 2, convolution.band_kernel / 2, 0});
  const Tensor padded =
      convolution.taps() == 1 ? image : make<ops::Pad>(image, margins, margins, ov::op::PadMode::CONSTANT);
  const auto shifted = [&](const Tensor& x, int along, int tap, int kernel) {
    if (kernel == 1 && (convolution.stride == 1 || x.get_partial_shape()[along] == 1)) return x;
    return slice(x, along, tap, tap == kernel - 1 ? kEnd : tap - kernel + 1, convolution.stride);
  };
  ov::OutputVector taps;
  for (int row = 0; row < convolution.kernel; ++row) {
    const Tensor rows = shifted(padded, 1, row, convolution.kernel);
    for (int band = 0; band < convolution.band_kernel; ++band)
      taps.push_back(shifted(rows, 2, band, convolution.band_kernel));
  }
  return reshape(taps.size() == 1 ? taps[0] : make<ops::Concat>(taps, 3), {1, -1, convolution.weight->columns});
}

/// Transformer-XL's shift. From [1, heads, n, 2 n], with a column for each j - i from -n on, to a column for each j.
Tensor shift_to_keys(const Tensor& by_distance, int heads) {
  const ov::Dimension rows = by_distance.get_partial_shape()[2];
  const Tensor n = rows.is_static() ? integers({rows.get_length()})
                                    : make<ops::Gather>(make<ops::ShapeOf>(by_distance), integers({2}), axis(0));
  const auto with_shape = [&](const Tensor& x, const Tensor& third, const Tensor& fourth) {
    return make<ops::Reshape>(x, make<ops::Concat>(ov::OutputVector{integers({1, heads}), third, fourth}, 0), false);
  };
  const Tensor dropped = slice(with_shape(by_distance, integers({-1}), n), 2, 1, kEnd);
  return make<ops::Slice>(with_shape(dropped, n, integers({-1})), integers({0}), n, integers({1}), integers({3}));
}

ov::Dimension dimension(int extent) { return extent > 0 ? ov::Dimension(extent) : ov::Dimension::dynamic(); }

/// A value is [1, rows, width], since the plugins' patterns for transformers expect a batch.
class Lowering {
 public:
  Lowering(const graph::Graph& graph, const Variant& variant, const Target& target, PositionTables& position_tables,
           ThreadPool& pool)
      : graph_(graph),
        extents_(variant.extents),
        contexts_(variant.contexts),
        target_(target),
        position_tables_(position_tables),
        pool_(pool) {}

  std::shared_ptr<ov::Model> run() && {
    for (; value_ < graph_.size(); ++value_) values_.push_back(std::visit(*this, node().operation));
    for (std::size_t index = 0; index < graph_.outputs().size(); ++index)
      add_result(output_name(index), values_[graph_.outputs()[index]]);
    for (const auto& [group, fresh] : fresh_) {
      const auto shape = target_.slot_groups[group].shape<Integers>(-1);
      add_result(fresh_name(group), converted(reshape(make<ops::Concat>(fresh, 2), shape), target_.kept_type));
    }
    ov::ParameterVector parameters;
    for (const auto& [name, parameter] : parameters_) parameters.push_back(parameter);
    return std::make_shared<ov::Model>(results_, parameters, "hearth");
  }

  /// The operations that take a list have arrays of their own.
  Tensor operator()(const graph::Input& input) {
    if (input.is_list) return {};
    if (input.element == graph::Element::index) return array(Kind::input, {1, rows()});
    return array(Kind::input, {1, rows(), width()});
  }

  Tensor operator()(const graph::State&) { return {}; }

  Tensor operator()(const graph::Embed& embed) {
    return times(make<ops::Gather>(matrix(embed.table), in(0), axis(0)), embed.scale);
  }

  Tensor operator()(const graph::AddPositions& add) {
    return plus(in(0), make<ops::Gather>(constant_of(*add.table, Precision::f32, pool_), in(1), axis(0)));
  }

  Tensor operator()(const graph::MergeRows& merge) {
    if (!merge.averages) return reshape(in(0), {1, -1, width()});
    return make<ops::ReduceMean>(reshape(in(0), {1, -1, merge.count, width()}), axis(2), false);
  }

  Tensor operator()(const graph::Columns& columns) { return slice(in(0), 2, columns.first, columns.first + width()); }

  Tensor operator()(const graph::GatherRows&) {
    return make<ops::Gather>(in(0), array(Kind::selected, {rows_of_input()}), axis(1));
  }

  Tensor operator()(const graph::ScatterRows&) {
    return plus(make<ops::Multiply>(in(0), array(Kind::kept, {1, rows(), 1})),
                array(Kind::replacements, {1, rows(), width()}));
  }

  Tensor operator()(const graph::Linear& linear) { return plus(product(in(0), linear), in(1)); }
  Tensor operator()(const graph::GatedLinear& gated) {
    return make<ops::Multiply>(product(in(0), gated.gate), product(in(0), gated.up));
  }
  Tensor operator()(const graph::Logits& logits) { return product(in(0), {logits.weight, logits.bias}); }

  Tensor operator()(const graph::Convolution& convolution) {
    Tensor x = in(0);
    if (is_padded() && convolution.kernel > 1 && !graph_[node().inputs[0]].is<graph::Input>())
      x = make<ops::Multiply>(x, array(Kind::real_rows, {1, rows_of_input(), 1}));
    x = reshape(x, {1, -1, convolution.bands, convolution.input_channels()});
    // As a matmul, a full convolution keeps its weights compressed.
    x = convolution.groups == 1
            ? product(im2col(x, convolution), {convolution.weight, convolution.bias, convolution.activation})
            : grouped(x, convolution);
    return reshape(x, {1, -1, width()});
  }

  Tensor operator()(const graph::Norm& norm) {
    Tensor normal;
    if (norm.kind == graph::Norm::Kind::layer) {
      normal = make<ops::MVN>(in(0), integers({2}), true, norm.epsilon, ov::op::MVNEpsMode::INSIDE_SQRT);
    } else {
      const Tensor mean_square = make<ops::ReduceMean>(make<ops::Multiply>(in(0), in(0)), axis(2), true);
      normal = make<ops::Divide>(in(0), make<ops::Sqrt>(plus(mean_square, scalar(norm.epsilon))));
    }
    return plus(make<ops::Multiply>(normal, row_vector(norm.gain)), row_vector(norm.bias));
  }

  Tensor operator()(const graph::Activate& activate) { return activated(in(0), activate.activation); }
  Tensor operator()(const graph::Add&) { return plus(in(0), in(1)); }
  Tensor operator()(const graph::Magnitude&) {
    return make<ops::Sqrt>(plus(make<ops::Multiply>(in(0), in(0)), make<ops::Multiply>(in(1), in(1))));
  }

  /// One step: a piece of such a graph has one row.
  Tensor operator()(const graph::Lstm& lstm) {
    const Tensor before = array(Kind::recurrent, {1, 2, width()});
    const Tensor gates = plus(reshape(in(0), {1, 1, 4 * width()}), product(slice(before, 1, 0, 1), {lstm.weight}));
    const auto gate = [&](int index) { return slice(gates, 2, index * width(), (index + 1) * width()); };
    const auto gated = [&](int index, const Tensor& x) {
      return make<ops::Multiply>(make<ops::Sigmoid>(gate(index)), x);
    };
    const Tensor cell = plus(gated(1, slice(before, 1, 1, 2)), gated(0, make<ops::Tanh>(gate(2))));
    Tensor hidden = gated(3, make<ops::Tanh>(cell));
    add_result(recurrent_name(state(1)), make<ops::Concat>(ov::OutputVector{hidden, cell}, 1));
    return hidden;
  }

  Tensor operator()(const graph::Attention& attention) {
    const auto inputs = graph::AttentionInputs::of(node().inputs);
    if (inputs.cache == graph::kNone) return join_heads(attend_to_own_rows(attention, inputs), width());

    const auto& cache = graph_[inputs.cache].as<graph::State>();
    const Tensor queries = split_heads(times(value(inputs.queries), attention.scale), attention.head_size);
    const bool is_cross = cache.kind == graph::State::Kind::cross_cache;
    const Tensor keys = is_cross ? Tensor() : store_fresh(cache, 0, value(inputs.keys));
    const Tensor values = is_cross ? Tensor() : store_fresh(cache, 1, value(inputs.values));
    ov::OutputVector attended;
    for (int context = 0; context < contexts_; ++context) {
      attended.push_back(is_cross ? attend_to_cross_cache(cache, queries, context)
                                  : attend_to_slots(cache, queries, keys, values, context));
    }
    if (contexts_ == 1) return join_heads(attended[0], width());
    // This drops the rows of the contexts that the run leaves unused, which come last.
    return join_heads(rows_named(kAllRows, make<ops::Concat>(attended, 2)), width());
  }

  Tensor operator()(const graph::StoreCrossCache&) {
    const graph::State& cache = state(2);
    const auto store = [&](CrossPart part, const Tensor& x) {
      add_result(cross_name(cache, part), converted(x, target_.kept_type));
    };
    store(CrossPart::keys, split_heads(in(0), cache.head_size, {0, 2, 3, 1}));
    store(CrossPart::values, split_heads(in(1), cache.head_size));
    store(CrossPart::bias, plus(key_bias(node().input(3)), padding_mask()));
    return {};
  }

  Tensor operator()(const graph::CrossScores& scores) {
    const graph::State& cache = state(1);
    const int group = graph_[node().inputs[0]].shape.width / cache.width;
    const Tensor queries = slice(in(0), 2, scores.head * cache.head_size, (scores.head + 1) * cache.head_size);
    return make<ops::MatMul>(times(queries, scores.scale),
                             make<ops::Gather>(cross(cache, CrossPart::keys), axis(scores.head / group), axis(1)));
  }

  Tensor operator()(const auto&) {
    fail<std::logic_error>("{} has no lowering for OpenVINO", graph::name_of(node().operation));
  }

 private:
  using Kind = feed::Array::Kind;

  /// The `index`th of the `count` keys and values that a SlotGroup has for each slot.
  struct SlotPlace {
    std::size_t group;
    std::size_t index;
    std::size_t count;
  };

  const graph::Node& node() const { return graph_[value_]; }
  Tensor value(graph::Value index) const { return index == graph::kNone ? Tensor() : values_[index]; }
  Tensor in(int port) const { return value(node().input(port)); }
  const graph::State& state(int port) const { return graph_[node().inputs[port]].as<graph::State>(); }
  int width() const { return node().shape.width; }
  bool is_padded() const { return extents_.rows > 0; }
  ov::Dimension rows_at(int stride) const { return dimension(ceil_div(extents_.rows, stride)); }
  ov::Dimension rows() const { return rows_at(node().shape.stride); }
  ov::Dimension rows_of_input() const { return rows_at(graph_[node().inputs[0]].shape.stride); }

  /// Made on its first use. Its floats are f32 within the model.
  Tensor parameter(const std::string& name, const ov::PartialShape& shape, ov::element::Type type) {
    std::shared_ptr<ops::Parameter>& parameter = parameters_[name];
    if (!parameter) {
      parameter = std::make_shared<ops::Parameter>(type, shape);
      parameter->output(0).set_names({name});
    }
    return type.is_real() ? converted(parameter, ov::element::f32) : parameter;
  }

  Tensor array(Kind kind, const ov::PartialShape& shape) {
    const feed::Array wanted{kind, value_};
    return parameter(wanted.name(graph_), shape, wanted.holds_indices(graph_) ? ov::element::i32 : ov::element::f32);
  }

  /// A tensor that is also a parameter or another result would lose one of its names, so each gets a Convert of its
  /// own. OpenVINO removes those that it does not need.
  void add_result(const std::string& name, const Tensor& x) {
    const Tensor own = make<ops::Convert>(x, x.get_element_type());
    results_.emplace_back(std::make_shared<ops::Result>(own))->output(0).set_names({name});
  }

  /// The embeddings may be the logits' weights too.
  Tensor matrix(const graph::WeightRef& weight) {
    const auto [found, is_new] = matrices_.try_emplace(weight.get());
    if (is_new) found->second = constant_of(*weight, target_.precision, pool_);
    return found->second;
  }

  static Tensor row_vector(const graph::WeightRef& weight) {
    if (!weight) return {};
    const std::vector<float> values = graph::read_all(*weight);
    return ops::Constant::create(ov::element::f32, {1, 1, values.size()}, values);
  }

  Tensor product(const Tensor& x, const graph::Linear& linear) {
    const Tensor y = make<ops::MatMul>(x, matrix(linear.weight), false, true);
    return activated(plus(y, row_vector(linear.bias)), linear.activation);
  }

  /// The image is [1, rows, bands, channels], and so is the result.
  Tensor grouped(const Tensor& image, const graph::Convolution& convolution) {
    const graph::Weight& weight = *convolution.weight;
    const Tensor taps = reshape(constant_of(weight, Precision::f32, pool_),
                                {convolution.groups, weight.rows / convolution.groups, convolution.kernel,
                                 convolution.band_kernel, weight.columns / convolution.taps()});
    const ov::CoordinateDiff margins{convolution.kernel / 2, convolution.band_kernel / 2};
    Tensor y = make<ops::GroupConvolution>(transpose(image, {0, 3, 1, 2}), transpose(taps, {0, 1, 4, 2, 3}),
                                           ov::Strides(2, convolution.stride), margins, margins, ov::Strides(2, 1));
    if (convolution.bias) y = plus(y, reshape(row_vector(convolution.bias), {1, -1, 1, 1}));
    return transpose(activated(y, convolution.activation), {0, 2, 3, 1});
  }

  Tensor padding_mask() { return array(Kind::padding_mask, {1, 1, 1, rows()}); }
  Tensor key_bias(graph::Value bias) const {
    return bias == graph::kNone ? Tensor() : reshape(value(bias), {1, 1, 1, -1});
  }

  Tensor attend_to_own_rows(const graph::Attention& attention, const graph::AttentionInputs& inputs) {
    const int heads = width() / attention.head_size;
    const auto by_head = [&](graph::Value x) {
      return repeat_heads(split_heads(value(x), attention.head_size), heads);
    };
    // Without padding the mask is all zeros, but the fused node takes a scale only after a mask.
    const Tensor mask = attention.mask.is_causal ? array(Kind::causal_mask, {1, 1, rows(), rows()}) : padding_mask();
    Tensor bias = plus(key_bias(inputs.key_bias), mask);
    if (attention.relative.keys) bias = plus(position_scores(attention, value(inputs.queries)), bias);
    return make<ops::ScaledDotProductAttention>(by_head(inputs.queries), by_head(inputs.keys), by_head(inputs.values),
                                                bias, scalar(attention.scale), /*causal=*/false);
  }

  Tensor position_scores(const graph::Attention& attention, const Tensor& queries) {
    const Precision precision = target_.precision == Precision::f32 ? Precision::f32 : Precision::f16;
    const Tensor table = constant_of(position_tables_.of(attention.relative.keys, pool_), precision, pool_);
    const Tensor keys = make<ops::Gather>(table, array(Kind::distances, {1, rows() * 2}), axis(0));
    const Tensor biased = times(plus(queries, row_vector(attention.relative.query_bias)), attention.scale);
    return shift_to_keys(make<ops::MatMul>(split_heads(biased, attention.head_size),
                                           split_heads(keys, attention.head_size), false, true),
                         width() / attention.head_size);
  }

  /// The rows of [1, heads, rows, head size] that an input of this name lists.
  Tensor rows_named(const std::string& name, const Tensor& x) {
    return make<ops::Gather>(x, parameter(name, {ov::Dimension::dynamic()}, ov::element::i32), axis(2));
  }
  Tensor rows_of_context(const Tensor& x, int context) {
    return contexts_ == 1 ? x : rows_named(of_context(kContextRows, context), x);
  }

  /// Attention to a cache is spelt out. For so few rows the CPU plugin splits a fused node, and scales all the keys.
  static Tensor attend(const Tensor& queries, const Tensor& keys, bool are_keys_transposed, const Tensor& values,
                       const Tensor& mask) {
    const int heads = static_cast<int>(length_of(queries, 1));
    const Tensor scores = make<ops::MatMul>(queries, repeat_heads(keys, heads), false, !are_keys_transposed);
    return make<ops::MatMul>(make<ops::Softmax>(plus(scores, mask), 3), repeat_heads(values, heads));
  }

  Tensor attend_to_cross_cache(const graph::State& cache, const Tensor& queries, int context) {
    return attend(rows_of_context(queries, context), cross(cache, CrossPart::keys, context),
                  /*are_keys_transposed=*/true, cross(cache, CrossPart::values, context),
                  cross(cache, CrossPart::bias, context));
  }

  Tensor attend_to_slots(const graph::State& cache, const Tensor& queries, const Tensor& keys, const Tensor& values,
                         int context) {
    const auto after_past = [&](int part, const Tensor& fresh) {
      return make<ops::Concat>(ov::OutputVector{past(cache, part, context), rows_of_context(fresh, context)}, 2);
    };
    const Tensor mask = parameter(of_context(feed::Array{Kind::past_mask, value_}.name(graph_), context),
                                  {1, 1, rows(), dimension(extents_.cache_slots) + rows()}, ov::element::f32);
    return attend(rows_of_context(queries, context), after_past(0, keys), /*are_keys_transposed=*/false,
                  after_past(1, values), mask);
  }

  Tensor cross(const graph::State& cache, CrossPart part, int context = 0) {
    return parameter(of_context(cross_name(cache, part), context),
                     cross_shape<ov::PartialShape>(cache, part, dimension(extents_.cross_rows)), target_.kept_type);
  }

  /// Where a slot cache's keys (part 0) or values (part 1) are kept.
  SlotPlace place_of(const graph::State& cache, int part) const {
    const auto& groups = target_.slot_groups;
    const auto group =
        std::ranges::find_if(groups, [&](const SlotGroup& each) { return std::ranges::count(each.caches, cache) > 0; });
    const std::size_t index = std::ranges::find(group->caches, cache) - group->caches.begin();
    return {static_cast<std::size_t>(group - groups.begin()), 2 * index + part, 2 * group->caches.size()};
  }

  /// Makes this run's keys or values an output, and gives them by head.
  Tensor store_fresh(const graph::State& cache, int part, const Tensor& fresh) {
    const SlotPlace place = place_of(cache, part);
    fresh_[place.group].resize(place.count);
    fresh_[place.group][place.index] = fresh;
    return split_heads(fresh, cache.head_size);
  }

  /// The keys or values of earlier runs, as [1, heads, slots, head size].
  Tensor past(const graph::State& cache, int part, int context) {
    const SlotPlace place = place_of(cache, part);
    const std::string name = of_context(past_name(place.group), context);
    ov::OutputVector& parts = pasts_[name];
    if (parts.empty()) {
      const auto shape = target_.slot_groups[place.group].shape<ov::PartialShape>(dimension(extents_.cache_slots));
      const Tensor all = transpose(parameter(name, shape, target_.kept_type), {1, 2, 0, 3});
      parts = std::make_shared<ops::Split>(all, axis(0), place.count)->outputs();
    }
    return parts[place.index];
  }

  const graph::Graph& graph_;
  const graph::Extents& extents_;
  const int contexts_;
  const Target& target_;
  PositionTables& position_tables_;
  ThreadPool& pool_;

  graph::Value value_ = 0;
  std::vector<Tensor> values_;
  std::map<std::string, std::shared_ptr<ops::Parameter>> parameters_;
  ov::ResultVector results_;
  std::map<const graph::Weight*, Tensor> matrices_;
  /// This run's keys and values by SlotGroup, and those of earlier runs by the name of their input.
  std::map<std::size_t, ov::OutputVector> fresh_;
  std::map<std::string, ov::OutputVector> pasts_;
};

}  // namespace

bool can_batch_contexts(const graph::Graph& graph) {
  return graph.find<graph::State>() != nullptr && graph.find<graph::Lstm, graph::CrossScores>() == nullptr &&
         !graph::needs_whole_sequences(graph);
}

std::shared_ptr<ov::Model> lower(const graph::Graph& graph, const Variant& variant, const Target& target,
                                 PositionTables& position_tables, ThreadPool& pool) {
  return Lowering(graph, variant, target, position_tables, pool).run();
}

}  // namespace hearth::openvino
