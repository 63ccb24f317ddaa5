#include "backends/ggml/lowering.h"

#include <functional>

#include "base/arithmetic.h"

namespace hearth::ggml {
namespace {

using graph::kHeadSize;
using Tensor = ggml_tensor*;

constexpr float kScale = 0.125F;
static_assert(kScale * kScale * kHeadSize == 1);

/// A value is [width, rows] in ggml's order, and scores are [memory rows, rows, heads]. The rows of all contexts go
/// through each product together, and only attention takes them apart.
class Lowering {
 public:
  Lowering(const graph::Graph& graph, const Inputs& inputs, const Target& target)
      : graph_(graph), inputs_(inputs), target_(target) {
    for (const feed::Tokens tokens : feed::runs_of(inputs.tokens, inputs.tokens.size()))
      parts_.push_back({tokens, *static_cast<const Context*>(tokens[0].context)});
    const std::size_t most_tensors = graph.size() * (12 + 8 * parts_.size());
    result_.arena = make_arena(most_tensors);
    arena_ = result_.arena.get();
    result_.graph = ggml_new_graph_custom(arena_, most_tensors, false);
  }

  Lowered run() && {
    for (const graph::Node& node : graph_.nodes()) {
      node_ = &node;
      values_.push_back(std::visit(*this, node.operation));
      if (values_.back() != nullptr) compute(values_.back());
    }
    for (const graph::Value output : graph_.outputs()) ggml_set_output(result_.outputs.emplace_back(values_[output]));
    return std::move(result_);
  }

  Tensor operator()(const graph::Features&) { return input(inputs_.window->features, width()); }

  Tensor operator()(const graph::Embed& embed) {
    if (embed.scale != 1) unsupported();
    return ggml_get_rows(arena_, target_.weights[embed.table], indices(inputs_.tokens, &feed::Token::id));
  }

  Tensor operator()(const graph::AddPositions& add) {
    Tensor positions = inputs_.window != nullptr ? indices(std::span(inputs_.window->positions))
                                                 : indices(inputs_.tokens, &feed::Token::position);
    return ggml_add(arena_, in(0), ggml_get_rows(arena_, target_.weights[add.table], positions));
  }

  Tensor operator()(const graph::Unfold& unfold) {
    Tensor padded = ggml_pad_ext(arena_, in(0), 0, 0, 1, 1, 0, 0, 0, 0);
    const auto tap = [&](std::size_t first) {
      return ggml_view_2d(arena_, padded, padded->ne[0], ceil_div<std::int64_t>(in(0)->ne[1], unfold.stride),
                          unfold.stride * padded->nb[1], first * padded->nb[1]);
    };
    return ggml_concat(arena_, ggml_concat(arena_, tap(0), tap(1), 0), tap(2), 0);
  }

  Tensor operator()(const graph::Columns& columns) {
    Tensor x = in(0);
    if (!graph_[node_->inputs[0]].is<graph::CrossScores>())
      return ggml_view_2d(arena_, x, width(), x->ne[1], x->nb[1], columns.first * x->nb[0]);
    return ggml_cont(arena_, ggml_view_2d(arena_, x, x->ne[0], x->ne[1], x->nb[1], columns.first / width() * x->nb[2]));
  }

  Tensor operator()(const graph::SelectRows&) { return ggml_get_rows(arena_, in(0), indices(inputs_.selected_rows)); }

  Tensor operator()(const graph::Substitute&) {
    return ggml_add(arena_, ggml_mul(arena_, in(0), input(inputs_.window->kept, 1)),
                    input(inputs_.window->substitutes, width()));
  }

  Tensor operator()(const graph::Linear& linear) {
    Tensor y = product(target_.weights[linear.weight], in(0));
    if (linear.bias) y = ggml_add(arena_, y, target_.weights[linear.bias]);
    y = activated(y, linear.activation);
    return node_->inputs.size() > 1 ? ggml_add(arena_, y, in(1)) : y;
  }

  Tensor operator()(const graph::Logits& logits) { return (*this)(graph::Linear{logits.weight}); }

  Tensor operator()(const graph::LayerNorm& norm) {
    if (!norm.bias) unsupported();
    Tensor scaled = ggml_mul(arena_, ggml_norm(arena_, in(0), norm.epsilon), target_.weights[norm.gain]);
    return ggml_add(arena_, scaled, target_.weights[norm.bias]);
  }

  Tensor operator()(const graph::Activate& activate) { return activated(in(0), activate.activation); }
  Tensor operator()(const graph::Add&) { return ggml_add(arena_, in(0), in(1)); }

  Tensor operator()(const graph::Attention& attention) {
    if (attention.head_size != kHeadSize) unsupported();
    if (!window_mask_) window_mask_ = bias_mask(inputs_.window->bias, inputs_.window->rows());
    return attend(in(0), kept(in(1)), kept(in(2)), *window_mask_);
  }

  Tensor operator()(const graph::CausalAttention& attention) {
    return for_each_part([&](Part& part) {
      const int slots = feed::slots_used(part.tokens);
      if (part.slots == nullptr) {
        part.slots = indices(part.tokens, &feed::Token::slot);
        part.cache_mask = mask(feed::mask_of(part.tokens, slots, std::identity()), slots);
      }
      const auto stored = [&](Tensor cache, Tensor fresh) {
        return rows(ggml_set_rows(arena_, cache, rows(fresh, part), part.slots), 0, slots);
      };
      return attend(rows(in(0), part), stored(part.context.cache->keys(attention.layer), in(1)),
                    stored(part.context.cache->values(attention.layer), in(2)), part.cache_mask);
    });
  }

  Tensor operator()(const graph::Remember& remember) {
    const KeysAndValues& memory = *static_cast<const Context*>(inputs_.window->context)->memory;
    compute(ggml_cpy(arena_, in(0), rows(memory.keys(remember.layer), 0, in(0)->ne[1])));
    compute(ggml_cpy(arena_, in(1), rows(memory.values(remember.layer), 0, in(1)->ne[1])));
    return nullptr;
  }

  Tensor operator()(const graph::CrossAttention& attention) {
    return for_each_part([&](Part& part) {
      return attend(rows(in(0), part), remembered(part, &KeysAndValues::keys, attention.layer),
                    remembered(part, &KeysAndValues::values, attention.layer), memory_mask(part));
    });
  }

  Tensor operator()(const graph::CrossScores& scores) {
    if (parts_.size() != 1) fail<std::invalid_argument>("this device gives the scores of one context at a time");
    Tensor keys = remembered(parts_[0], &KeysAndValues::keys, scores.layer);
    return ggml_scale(arena_, product(heads(keys), heads(in(0))), kScale);
  }

  Tensor operator()(const graph::CrossSoftmax&) {
    return ggml_soft_max_ext(arena_, in(0), memory_mask(parts_[0]), 1, 0);
  }

  Tensor operator()(const graph::CrossValues& values) {
    return weighted(remembered(parts_[0], &KeysAndValues::values, values.layer), in(0));
  }

  Tensor operator()(const auto&) { unsupported(); }

 private:
  /// One context's rows, and the inputs that all its layers share.
  struct Part {
    feed::Tokens tokens;
    const Context& context;
    Tensor slots = nullptr;
    Tensor cache_mask = nullptr;
    std::optional<Tensor> memory_mask;
  };

  [[noreturn]] static void unsupported() { fail("ggml devices run only Whisper"); }

  Tensor in(int index) const { return values_[node_->inputs[index]]; }
  int width() const { return node_->shape.width; }
  void compute(Tensor tensor) { ggml_build_forward_expand(result_.graph, tensor); }

  template <typename Element>
  Tensor input(const std::vector<Element>& values, std::int64_t columns, ggml_type type = GGML_TYPE_F32) {
    Tensor tensor = ggml_new_tensor_2d(arena_, type, columns, std::ssize(values) / columns);
    ggml_set_input(tensor);
    const auto bytes = std::as_bytes(std::span(values));
    result_.inputs.emplace_back(tensor, std::vector(bytes.begin(), bytes.end()));
    return tensor;
  }

  template <typename Item, typename Index = std::identity>
  Tensor indices(std::span<const Item> items, Index index = {}) {
    std::vector<int> values(items.size());
    std::ranges::transform(items, values.begin(), index);
    return input(values, std::ssize(values), GGML_TYPE_I32);
  }

  Tensor kept(Tensor x) { return x->type == target_.kept_type ? x : ggml_cast(arena_, x, target_.kept_type); }

  Tensor mask(const std::vector<float>& values, std::int64_t columns) {
    if (target_.kept_type == GGML_TYPE_F32) return input(values, columns);
    std::vector<ggml_fp16_t> halves(values.size());
    ggml_fp32_to_fp16_row(values.data(), halves.data(), std::ssize(values));
    return input(halves, columns, GGML_TYPE_F16);
  }

  /// Null for a whole window. A mask is not broadcast over queries.
  Tensor bias_mask(const std::vector<float>& bias, std::int64_t queries) {
    if (std::ranges::count(bias, 0.F) == std::ssize(bias)) return nullptr;
    return kept(ggml_repeat_4d(arena_, input(bias, std::ssize(bias)), std::ssize(bias), queries, 1, 1));
  }

  Tensor memory_mask(Part& part) {
    if (!part.memory_mask) part.memory_mask = bias_mask(part.context.bias, std::ssize(part.tokens));
    return *part.memory_mask;
  }

  Tensor remembered(const Part& part, Tensor (KeysAndValues::*which)(int) const, int layer) {
    return rows(std::invoke(which, *part.context.memory, layer), 0, std::ssize(part.context.bias));
  }

  Tensor rows(Tensor x, std::int64_t first, std::int64_t count) {
    return ggml_view_2d(arena_, x, x->ne[0], count, x->nb[1], first * x->nb[1]);
  }
  Tensor rows(Tensor x, const Part& part) {
    return rows(x, part.tokens.data() - inputs_.tokens.data(), std::ssize(part.tokens));
  }

  /// [64, rows, heads]
  Tensor heads(Tensor x) {
    Tensor split =
        ggml_view_3d(arena_, x, kHeadSize, x->ne[0] / kHeadSize, x->ne[1], kHeadSize * x->nb[0], x->nb[1], 0);
    return ggml_permute(arena_, split, 0, 2, 1, 3);
  }

  template <typename Attend>
  Tensor for_each_part(const Attend& attend_in) {
    Tensor all = nullptr;
    for (Part& part : parts_) all = all == nullptr ? attend_in(part) : ggml_concat(arena_, all, attend_in(part), 1);
    return all;
  }

  Tensor product(Tensor a, Tensor b) {
    const bool is_batch = target_.multiplies_by_vectors && b->ne[1] > 1;
    const auto unstacked = [&](Tensor x) { return ggml_cont_4d(arena_, x, x->ne[0], 1, x->ne[1], x->ne[2]); };
    const auto shared = [&](Tensor x) {
      return x->ne[2] == 1 ? x : ggml_cont_4d(arena_, x, x->ne[0], x->ne[1], 1, x->ne[2]);
    };
    Tensor y = is_batch ? ggml_mul_mat(arena_, shared(a), unstacked(b)) : ggml_mul_mat(arena_, a, b);
    if (target_.kept_type == GGML_TYPE_F32) ggml_mul_mat_set_prec(y, GGML_PREC_F32);
    return is_batch ? ggml_reshape_3d(arena_, y, a->ne[1], b->ne[1], b->ne[2]) : y;
  }

  Tensor activated(Tensor x, graph::Activation activation) {
    if (activation == graph::Activation::none) return x;
    if (activation != graph::Activation::gelu) unsupported();
    return ggml_gelu_erf(arena_, x);
  }

  Tensor attend(Tensor queries, Tensor keys, Tensor values, Tensor added) {
    if (target_.kept_type == GGML_TYPE_F16) {
      Tensor fused = ggml_flash_attn_ext(arena_, heads(queries), heads(keys), heads(values), added, kScale, 0, 0);
      ggml_flash_attn_ext_set_prec(fused, GGML_PREC_F32);
      if (ggml_backend_supports_op(target_.device, fused))
        return ggml_reshape_2d(arena_, fused, queries->ne[0], queries->ne[1]);
    }
    return weighted(values, ggml_soft_max_ext(arena_, product(heads(keys), heads(queries)), added, kScale, 0));
  }

  Tensor weighted(Tensor values, Tensor probabilities) {
    Tensor sums = product(ggml_cont(arena_, ggml_transpose(arena_, heads(values))), probabilities);
    return ggml_cont_2d(arena_, ggml_permute(arena_, sums, 0, 2, 1, 3), values->ne[0], probabilities->ne[1]);
  }

  const graph::Graph& graph_;
  const Inputs& inputs_;
  const Target& target_;
  std::vector<Part> parts_;
  Lowered result_;
  ggml_context* arena_ = nullptr;

  const graph::Node* node_ = nullptr;
  std::vector<Tensor> values_;
  std::optional<Tensor> window_mask_;
};

}  // namespace

Lowered lower(const graph::Graph& graph, const Inputs& inputs, const Target& target) {
  return Lowering(graph, inputs, target).run();
}

}  // namespace hearth::ggml
