#include "backends/openvino/lowering.h"

#include <cmath>
#include <map>
#include <openvino/opsets/opset13.hpp>

#include "backends/openvino/constants.h"
#include "base/fail.h"

namespace hearth::openvino {
namespace {

namespace ops = ov::opset13;
using Tensor = ov::Output<ov::Node>;
using graph::kHeadSize;

template <typename Operation, typename... Arguments>
Tensor make(Arguments&&... arguments) {
  return std::make_shared<Operation>(std::forward<Arguments>(arguments)...);
}

Tensor integers(const std::vector<std::int64_t>& values) {
  return ops::Constant::create(ov::element::i64, {values.size()}, values);
}
Tensor axis(int index) { return ops::Constant::create(ov::element::i64, {}, {index}); }

Tensor slice(const Tensor& x, int along, std::int64_t first, std::int64_t end, int step = 1) {
  return make<ops::Slice>(x, integers({first}), integers({end}), integers({step}), integers({along}));
}
Tensor reshape(const Tensor& x, const std::vector<std::int64_t>& shape) {
  return make<ops::Reshape>(x, integers(shape), false);
}
Tensor converted(const Tensor& x, ov::element::Type type) {
  return x.get_element_type() == type ? x : make<ops::Convert>(x, type);
}

Tensor activated(const Tensor& x, graph::Activation activation) {
  if (activation == graph::Activation::none) return x;
  if (activation != graph::Activation::gelu) fail("OpenVINO devices run only Whisper, whose activation is GELU");
  return make<ops::Gelu>(x);
}

ov::Dimension dimension(int extent) { return extent > 0 ? ov::Dimension(extent) : ov::Dimension::dynamic(); }

/// A value is [1, rows, width], since the plugins' patterns for transformers expect a batch. Scores are
/// [1, heads, rows, memory rows].
class Lowering {
 public:
  Lowering(const graph::Graph& graph, const graph::Extents& extents, const Target& target, ThreadPool& pool)
      : graph_(graph), extents_(extents), target_(target), pool_(pool), heads_(target.context.heads) {}

  std::shared_ptr<ov::Model> run() && {
    for (const graph::Node& node : graph_.nodes()) {
      node_ = &node;
      values_.push_back(std::visit(*this, node.operation));
    }
    for (std::size_t index = 0; index < graph_.outputs().size(); ++index)
      add_result(output_name(index), values_[graph_.outputs()[index]]);
    if (!fresh_.empty()) {
      const Tensor rows = reshape(make<ops::Concat>(fresh_, 2), {-1, std::ssize(fresh_), heads_, kHeadSize});
      add_result(kFresh, converted(rows, target_.kept_type));
    }
    ov::ParameterVector parameters;
    for (const auto& [name, parameter] : parameters_) parameters.push_back(parameter);
    return std::make_shared<ov::Model>(results_, parameters, "hearth");
  }

  Tensor operator()(const graph::Features&) { return input("features", {1, dimension(extents_.rows), width()}); }

  Tensor operator()(const graph::Embed& embed) {
    if (embed.scale != 1) unsupported();
    return make<ops::Gather>(matrix(embed.table), input("tokens", {1, rows()}, ov::element::i32), axis(0));
  }

  Tensor operator()(const graph::AddPositions& add) {
    const Tensor positions = input("positions", {1, rows()}, ov::element::i32);
    return make<ops::Add>(in(0), make<ops::Gather>(floats(add.table), positions, axis(0)));
  }

  Tensor operator()(const graph::Unfold& unfold) {
    const Tensor padded = make<ops::Pad>(in(0), integers({0, 1, 0}), integers({0, 1, 0}), ov::op::PadMode::CONSTANT);
    return make<ops::Concat>(
        ov::OutputVector{slice(padded, 1, 0, -2, unfold.stride), slice(padded, 1, 1, -1, unfold.stride),
                         slice(padded, 1, 2, std::numeric_limits<int>::max(), unfold.stride)},
        2);
  }

  Tensor operator()(const graph::Columns& columns) {
    if (!graph_[node_->inputs[0]].is<graph::CrossScores>())
      return slice(in(0), 2, columns.first, columns.first + width());
    return make<ops::Gather>(in(0), axis(columns.first / width()), axis(1));
  }

  Tensor operator()(const graph::SelectRows&) {
    return make<ops::Gather>(in(0), input("selected", {rows()}, ov::element::i32), axis(1));
  }

  Tensor operator()(const graph::Substitute&) {
    return make<ops::Add>(make<ops::Multiply>(in(0), input("kept", {1, rows(), 1})),
                          input("substitutes", {1, rows(), width()}));
  }

  Tensor operator()(const graph::Linear& linear) {
    Tensor y = make<ops::MatMul>(in(0), matrix(linear.weight), false, true);
    if (linear.bias) y = make<ops::Add>(y, row_vector(linear.bias));
    y = activated(y, linear.activation);
    return node_->inputs.size() > 1 ? make<ops::Add>(y, in(1)) : y;
  }

  Tensor operator()(const graph::Logits& logits) { return (*this)(graph::Linear{logits.weight}); }

  Tensor operator()(const graph::LayerNorm& norm) {
    if (!norm.bias) unsupported();
    const Tensor normal = make<ops::MVN>(in(0), integers({2}), true, norm.epsilon, ov::op::MVNEpsMode::INSIDE_SQRT);
    return make<ops::Add>(make<ops::Multiply>(normal, row_vector(norm.gain)), row_vector(norm.bias));
  }

  Tensor operator()(const graph::Activate& activate) { return activated(in(0), activate.activation); }
  Tensor operator()(const graph::Add&) { return make<ops::Add>(in(0), in(1)); }

  Tensor operator()(const graph::Attention& attention) {
    if (attention.head_size != kHeadSize) unsupported();
    return join_heads(make<ops::ScaledDotProductAttention>(split_heads(in(0)), split_heads(in(1)), split_heads(in(2)),
                                                           bias(), false));
  }

  Tensor operator()(const graph::CausalAttention& attention) {
    const int tensors = 2 * target_.context.layers;
    const ov::Dimension slots = dimension(extents_.cache_slots);
    if (past_.empty()) {
      const Tensor all = input(kPast, {slots, tensors, heads_, kHeadSize}, target_.kept_type);
      past_ =
          std::make_shared<ops::Split>(make<ops::Transpose>(all, integers({1, 2, 0, 3})), axis(0), tensors)->outputs();
      fresh_.resize(tensors);
    }
    const auto with_past = [&](int part) {
      const int index = 2 * attention.layer + part;
      fresh_[index] = in(1 + part);
      return make<ops::Concat>(ov::OutputVector{past_[index], split_heads(fresh_[index])}, 2);
    };
    const Tensor scores = make<ops::MatMul>(queries(), with_past(0), false, true);
    return weighted(softmax(scores, input(kMask, {1, 1, rows(), slots + rows()})), with_past(1));
  }

  Tensor operator()(const graph::Remember& remember) {
    add_result(memory_name(2 * remember.layer), converted(split_heads(in(0), {0, 2, 3, 1}), target_.kept_type));
    add_result(memory_name(2 * remember.layer + 1), converted(split_heads(in(1)), target_.kept_type));
    return {};
  }

  Tensor operator()(const graph::CrossAttention& attention) {
    return weighted(softmax((*this)(graph::CrossScores{attention.layer}), bias()), memory(2 * attention.layer + 1));
  }

  Tensor operator()(const graph::CrossScores& scores) { return make<ops::MatMul>(queries(), memory(2 * scores.layer)); }
  Tensor operator()(const graph::CrossSoftmax&) { return softmax(in(0), bias()); }
  Tensor operator()(const graph::CrossValues& values) { return weighted(in(0), memory(2 * values.layer + 1)); }

  Tensor operator()(const auto&) { unsupported(); }

 private:
  [[noreturn]] static void unsupported() { fail("OpenVINO devices run only Whisper"); }

  const Tensor& in(int index) const { return values_[node_->inputs[index]]; }
  int width() const { return node_->shape.width; }
  ov::Dimension rows() const { return dimension(extents_.rows / node_->shape.stride); }

  /// Made on its first use. Its floats are f32 within the model.
  Tensor input(const std::string& name, const ov::PartialShape& shape, ov::element::Type type = ov::element::f32) {
    std::shared_ptr<ops::Parameter>& parameter = parameters_[name];
    if (!parameter) {
      parameter = std::make_shared<ops::Parameter>(type, shape);
      parameter->output(0).set_names({name});
    }
    return type.is_real() ? converted(parameter, ov::element::f32) : parameter;
  }

  void add_result(const std::string& name, const Tensor& value) {
    results_.emplace_back(std::make_shared<ops::Result>(value))->output(0).set_names({name});
  }

  Tensor bias() { return input("bias", {1, 1, 1, dimension(extents_.memory_rows)}); }
  Tensor memory(int index) {
    return input(memory_name(index), memory_shape<ov::PartialShape>(index, heads_, dimension(extents_.memory_rows)),
                 target_.kept_type);
  }

  /// The embeddings are the logits' weights too.
  Tensor matrix(const graph::WeightRef& weight) {
    const auto [found, is_new] = matrices_.try_emplace(weight.get());
    if (is_new) found->second = constant_of(*weight, target_.precision, pool_);
    return found->second;
  }
  Tensor floats(const graph::WeightRef& weight) { return constant_of(*weight, Precision::f32, pool_); }
  static Tensor row_vector(const graph::WeightRef& weight) {
    std::vector<float> values(weight->columns);
    weight->read_row(0, values);
    return ops::Constant::create(ov::element::f32, {1, 1, values.size()}, values);
  }

  static Tensor split_heads(const Tensor& x, const std::vector<std::int64_t>& order = {0, 2, 1, 3}) {
    const std::int64_t heads = x.get_partial_shape()[2].get_length() / kHeadSize;
    return make<ops::Transpose>(reshape(x, {1, -1, heads, kHeadSize}), integers(order));
  }
  Tensor join_heads(const Tensor& x) const {
    return reshape(make<ops::Transpose>(x, integers({0, 2, 1, 3})), {1, -1, width()});
  }

  // The decoder's attention is spelt out. For so few rows the CPU plugin splits a fused node, and scales all the keys.

  Tensor queries() const {
    const float scale = 1 / std::sqrt(float{kHeadSize});
    return split_heads(make<ops::Multiply>(in(0), ops::Constant::create(ov::element::f32, {}, {scale})));
  }
  static Tensor softmax(const Tensor& scores, const Tensor& mask) {
    return make<ops::Softmax>(make<ops::Add>(scores, mask), 3);
  }
  Tensor weighted(const Tensor& probabilities, const Tensor& values) const {
    return join_heads(make<ops::MatMul>(probabilities, values));
  }

  const graph::Graph& graph_;
  const graph::Extents& extents_;
  const Target& target_;
  ThreadPool& pool_;
  const int heads_;

  const graph::Node* node_ = nullptr;
  std::vector<Tensor> values_;
  std::map<std::string, std::shared_ptr<ops::Parameter>> parameters_;
  ov::ResultVector results_;
  std::map<const graph::Weight*, Tensor> matrices_;
  ov::OutputVector past_;
  ov::OutputVector fresh_;
};

}  // namespace

std::shared_ptr<ov::Model> lower(const graph::Graph& graph, const graph::Extents& extents, const Target& target,
                                 ThreadPool& pool) {
  return Lowering(graph, extents, target, pool).run();
}

}  // namespace hearth::openvino
