#pragma once

#include <array>
#include <vector>

#include "backends/cpu/batch_layout.h"
#include "backends/cpu/buffer.h"
#include "backends/cpu/weight_store.h"
#include "base/thread_pool.h"
#include "graph/token_groups.h"
#include "kernels/kernels.h"

namespace hearth::cpu {

/// What all of a runner's steps work with.
struct Workshop {
  const kernels::Kernels& kernels;
  const kernels::PagedKernels& paged;
  const WeightStore& weights;
  const graph::ContextShape& context_shape;
  ThreadPool& pool;
  /// For the length of one step.
  Buffer shared_scratch;
  std::vector<int> row_list;
  /// Each row's, in this run.
  std::vector<graph::TokenGroup> groups;
  std::vector<Buffer> worker_scratch = std::vector<Buffer>(pool.size());

  template <typename T = std::byte>
  T* scratch(int worker, std::size_t count) {
    worker_scratch[worker].reserve(count * sizeof(T));
    return worker_scratch[worker].data<T>();
  }
};

/// A node's value in one run.
struct Activations : kernels::Destination {
  int rows = 0;
  int width = 0;
  const BatchLayout* layout = nullptr;

  int tiles() const { return ceil_div(width, kernels::kTile); }
};

/// One node in one run.
struct Step {
  Workshop& shop;
  const graph::Batch& batch;
  /// Null past the node's last input.
  std::array<const Activations*, 3> inputs;
  const Activations& output;
};

inline kernels::Activation kernel_activation(graph::Activation activation) {
  static_assert(static_cast<int>(graph::Activation::gelu_tanh) == static_cast<int>(kernels::Activation::gelu_tanh));
  return static_cast<kernels::Activation>(activation);
}

// In row_steps.cc
void run(const graph::Features& operation, const Step& step);
void run(const graph::Embed& operation, const Step& step);
void run(const graph::AddPositions& operation, const Step& step);
void run(const graph::Angles& operation, const Step& step);
void run(const graph::Rotate& operation, const Step& step);
void run(const graph::Unfold& operation, const Step& step);
void run(const graph::MergeRows& operation, const Step& step);
void run(const graph::SelectRows& operation, const Step& step);
void run(const graph::Substitute& operation, const Step& step);
void run(const graph::LayerNorm& operation, const Step& step);
void run(const graph::Activate& operation, const Step& step);
void run(const graph::Add& operation, const Step& step);
void run(const graph::Magnitude& operation, const Step& step);

// In product_steps.cc
void run(const graph::Linear& operation, const Step& step);
void run(const graph::GatedLinear& operation, const Step& step);
void run(const graph::Logits& operation, const Step& step);
void run(const graph::Lstm& operation, const Step& step);

// In attention_steps.cc
void run(const graph::Attention& operation, const Step& step);
void run(const graph::CausalAttention& operation, const Step& step);
void run(const graph::Remember& operation, const Step& step);
void run(const graph::CrossAttention& operation, const Step& step);
void run(const graph::CrossScores& operation, const Step& step);
void run(const graph::CrossSoftmax& operation, const Step& step);
void run(const graph::CrossValues& operation, const Step& step);

// In paged_attention_step.cc and masked_attention_step.cc
void run(const graph::PagedAttention& operation, const Step& step);
void run(const graph::MaskedAttention& operation, const Step& step);

/// A view: there is nothing to compute.
inline void run(const graph::Columns& /*operation*/, const Step& /*step*/) {}

}  // namespace hearth::cpu
