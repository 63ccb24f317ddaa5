#include "backends/ggml/builder.h"

#include <cmath>
#include <numbers>

#include "base/arithmetic.h"

namespace hearth::ggml {

Tensor Builder::dense(Tensor x) const { return ggml_is_contiguous(x) ? x : ggml_cont(arena_, x); }

/// Most of ggml's Vulkan shaders need a buffer's offset to be aligned, to at most this. Its copy does not.
Tensor Builder::aligned(Tensor view) const {
  constexpr std::size_t kAlignment = 256;
  return view->view_offs % kAlignment == 0 ? view : ggml_cont(arena_, view);
}

Tensor Builder::rows(Tensor x, std::int64_t first, std::int64_t count) const {
  return aligned(ggml_view_2d(arena_, x, x->ne[0], count, x->nb[1], first * x->nb[1]));
}

Tensor Builder::columns(Tensor x, std::int64_t first, std::int64_t count) const {
  return aligned(ggml_view_2d(arena_, x, count, x->ne[1], x->nb[1], first * x->nb[0]));
}

Tensor Builder::kept(Tensor x) const {
  return x->type == target_.kept_type ? x : ggml_cast(arena_, x, target_.kept_type);
}

Tensor Builder::plus(Tensor x, Tensor y) const {
  if (x == nullptr) return y;
  return y == nullptr ? x : ggml_add(arena_, x, y);
}

/// [head size, rows, heads]
Tensor Builder::heads(Tensor x, int head_size) const {
  Tensor split = ggml_view_3d(arena_, x, head_size, x->ne[0] / head_size, x->ne[1], head_size * x->nb[0], x->nb[1], 0);
  return ggml_permute(arena_, split, 0, 2, 1, 3);
}

Tensor Builder::product(Tensor a, Tensor b) const {
  const bool is_batch = target_.multiplies_by_vectors && b->ne[1] > 1;
  // Vulkan does not broadcast over the last dimension, so query heads that share a KV head go together.
  const auto unstacked = [&](Tensor x) {
    return ggml_cont_4d(arena_, x, x->ne[0], 1, x->ne[1] * x->ne[2] / a->ne[2], a->ne[2]);
  };
  const auto shared = [&](Tensor x) {
    return x->ne[2] == 1 ? x : ggml_cont_4d(arena_, x, x->ne[0], x->ne[1], 1, x->ne[2]);
  };
  Tensor y = is_batch ? ggml_mul_mat(arena_, shared(a), unstacked(b)) : ggml_mul_mat(arena_, a, b);
  if (target_.kept_type == GGML_TYPE_F32) ggml_mul_mat_set_prec(y, GGML_PREC_F32);
  return is_batch ? ggml_reshape_3d(arena_, y, a->ne[1], b->ne[1], b->ne[2]) : y;
}

Tensor Builder::activated(Tensor x, graph::Activation activation) const {
  switch (activation) {
    case graph::Activation::none:
      break;
    case graph::Activation::gelu:
      return ggml_gelu_erf(arena_, x);
    case graph::Activation::gelu_tanh: {
      // ggml_gelu() looks its values up in f16 on a CPU. (1 + tanh(u)) / 2 is sigmoid(2 u).
      const float factor = 2 * std::sqrt(2 / std::numbers::pi_v<float>);
      Tensor slope = ggml_scale_bias(arena_, ggml_sqr(arena_, x), 0.044715F * factor, factor);
      return ggml_mul(arena_, x, ggml_sigmoid(arena_, ggml_mul(arena_, x, slope)));
    }
    case graph::Activation::relu:
      return ggml_relu(arena_, x);
    case graph::Activation::silu:
      return ggml_silu(arena_, x);
    case graph::Activation::sigmoid:
      return ggml_sigmoid(arena_, x);
  }
  return x;
}

Tensor Builder::linear(Tensor x, const graph::Linear& linear) const {
  return activated(plus(product(target_.weights[linear.weight], x), target_.weights[linear.bias]), linear.activation);
}

Tensor Builder::convolve(Tensor x, const graph::Convolution& convolution) const {
  const auto& [weight, bias, kernel, stride, groups, bands, band_kernel, activation] = convolution;
  const int channels = convolution.input_channels();
  const int output_bands = convolution.output_bands();
  const std::int64_t output_rows = ceil_div<std::int64_t>(x->ne[1], stride);
  const std::int64_t places = output_bands * output_rows;
  Tensor image = ggml_reshape_3d(arena_, x, channels, bands, x->ne[1]);
  if (convolution.taps() > 1)
    image = ggml_pad_ext(arena_, image, 0, 0, band_kernel / 2, band_kernel / 2, kernel / 2, kernel / 2, 0, 0);
  // [channels of a group, groups, output bands, output rows]
  const auto tap = [&](int index, int group_count) {
    const std::size_t offset = index / band_kernel * image->nb[2] + index % band_kernel * image->nb[1];
    return ggml_view_4d(arena_, image, channels / group_count, group_count, output_bands, output_rows,
                        image->nb[1] / group_count, stride * image->nb[1], stride * image->nb[2], offset);
  };

  Tensor weights = target_.weights[weight];
  Tensor y = nullptr;
  if (groups > 1 && groups == channels && groups == weight->rows) {
    Tensor by_tap = ggml_cont(arena_, ggml_transpose(arena_, weights));
    for (int index = 0; index < convolution.taps(); ++index)
      y = plus(y, ggml_mul(arena_, dense(aligned(tap(index, 1))), rows(by_tap, index, 1)));
  } else {
    Tensor im2col = tap(0, groups);
    for (int index = 1; index < convolution.taps(); ++index)
      im2col = ggml_concat(arena_, im2col, tap(index, groups), 0);
    im2col = ggml_reshape_3d(arena_, dense(im2col), weight->columns, groups, places);
    y = product(ggml_reshape_3d(arena_, weights, weight->columns, weight->rows / groups, groups),
                dense(ggml_permute(arena_, im2col, 0, 2, 1, 3)));
    y = dense(ggml_permute(arena_, y, 0, 2, 1, 3));
  }
  y = activated(plus(ggml_reshape_2d(arena_, y, weight->rows, places), target_.weights[bias]), activation);
  return ggml_reshape_2d(arena_, y, weight->rows * output_bands, output_rows);
}

Tensor Builder::attend(const graph::Attention& attention, Tensor queries, Tensor keys, Tensor values, Tensor mask,
                       Tensor bias) const {
  const auto by_head = [&](Tensor x) { return heads(x, attention.head_size); };
  if (target_.kept_type == GGML_TYPE_F16 && bias == nullptr) {
    Tensor fused =
        ggml_flash_attn_ext(arena_, by_head(queries), by_head(keys), by_head(values), mask, attention.scale, 0, 0);
    ggml_flash_attn_ext_set_prec(fused, GGML_PREC_F32);
    if (ggml_backend_supports_op(target_.device, fused))
      return ggml_reshape_2d(arena_, fused, queries->ne[0], queries->ne[1]);
  }
  Tensor scores = plus(product(by_head(keys), by_head(queries)), bias);
  Tensor sums = product(ggml_cont(arena_, ggml_transpose(arena_, by_head(values))),
                        ggml_soft_max_ext(arena_, scores, mask, attention.scale, 0));
  return ggml_cont_2d(arena_, ggml_permute(arena_, sums, 0, 2, 1, 3), queries->ne[0], queries->ne[1]);
}

Tensor Builder::position_scores(const graph::Attention& attention, Tensor queries, Tensor distances) const {
  Tensor keys = ggml_get_rows(arena_, target_.weights[attention.relative.keys], distances);
  Tensor biased = plus(dense(queries), target_.weights[attention.relative.query_bias]);
  Tensor by_distance = product(heads(keys, attention.head_size), heads(biased, attention.head_size));
  // Query i finds key j in column n + j - i, so each row starts one column before the row above it.
  const std::int64_t n = queries->ne[1];
  return ggml_cont(arena_, ggml_view_3d(arena_, by_distance, n, n, by_distance->ne[2],
                                        by_distance->nb[1] - sizeof(float), by_distance->nb[2], n * sizeof(float)));
}

}  // namespace hearth::ggml
