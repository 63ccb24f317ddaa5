#pragma once

#include <vector>

#include "backends/ggml/tensors.h"

namespace hearth::ggml {

using Tensor = ggml_tensor*;

struct Target {
  ggml_backend_t device;
  const Weights& weights;
  /// Of keys, values and masks. With f16, attention is the device's fused kernel if it has one.
  ggml_type kept_type;
  /// For Mesa's software device. On it, ggml's shader for two matrices takes a minute to compile, and with subgroups
  /// of 8 its workgroups write over each other's tiles.
  bool multiplies_by_vectors = false;
};

/// The arithmetic that takes several of ggml's nodes. A matrix is [width, rows], in ggml's order.
class Builder {
 public:
  Builder(ggml_context* arena, const Target& target) : arena_(arena), target_(target) {}

  /// Copies a view that has gaps.
  Tensor dense(Tensor x) const;
  Tensor rows(Tensor x, std::int64_t first, std::int64_t count) const;
  Tensor columns(Tensor x, std::int64_t first, std::int64_t count) const;
  /// In the type of keys, values and masks.
  Tensor kept(Tensor x) const;
  /// Either term may be null.
  Tensor plus(Tensor x, Tensor y) const;

  /// [a's rows, b's rows, heads]
  Tensor product(Tensor a, Tensor b) const;
  Tensor activated(Tensor x, graph::Activation activation) const;
  Tensor linear(Tensor x, const graph::Linear& linear) const;
  Tensor convolve(Tensor x, const graph::Convolution& convolution) const;

  /// `mask` is null or [keys, queries]. `bias` is null or [keys, queries, heads], and is scaled with the scores.
  Tensor attend(const graph::Attention& attention, Tensor queries, Tensor keys, Tensor values, Tensor mask,
                Tensor bias = nullptr) const;
  /// The bias of relative positions, from the position keys that feed::Array::Kind::distances names.
  Tensor position_scores(const graph::Attention& attention, Tensor queries, Tensor distances) const;

 private:
  Tensor aligned(Tensor view) const;
  Tensor heads(Tensor x, int head_size) const;

  ggml_context* arena_;
  const Target& target_;
};

}  // namespace hearth::ggml
