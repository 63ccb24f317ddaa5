#pragma once

#include <array>
#include <vector>

#include "backends/cpu/batch_layout.h"
#include "backends/cpu/buffer.h"
#include "backends/cpu/weight_store.h"
#include "base/thread_pool.h"
#include "graph/masks.h"
#include "kernels/kernels.h"

// A step is one node in one run. Each `run` below shares an operation among threads, and calls the kernels.

namespace hearth::cpu {

/// What all of a runner's steps work with. The scratch members last for one step.
struct ExecutionContext {
  const kernels::Kernels& kernels;
  const WeightStore& weights;
  ThreadPool& pool;
  kernels::OperandForm operand_form = kernels::OperandForm::spans;
  Buffer shared_scratch;
  /// For share_matmul() alone, since its operand may lie in the other.
  Buffer matmul_scratch;
  std::vector<Buffer> worker_scratch = std::vector<Buffer>(pool.size());
  std::vector<int> row_list;
  std::vector<graph::RowMask> row_masks;
  std::vector<float> key_bias;
  /// The weights of each matmul of the last run, in order, and how many matmuls this run has made.
  std::vector<std::span<const std::byte>> matmul_weights;
  std::size_t matmuls = 0;

  std::size_t operand_span_bytes() const {
    return operand_form == kernels::OperandForm::rotated_bf16 ? kernels::kBf16SpanBytes : kernels.span_bytes();
  }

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

  // An Input's values as the batch has them, and a State's place.
  std::span<const float> bound_reals;
  std::span<const int> indices;
  const PlacedState* state = nullptr;

  /// Set for a convolution that has no buffer, since its reader computes the rows that it needs from `inlined_input`.
  const graph::Convolution* inlined = nullptr;
  const Activations* inlined_input = nullptr;

  int tiles() const { return ceil_div(width, kernels::kTile); }
};

struct Step {
  ExecutionContext& exec;
  const graph::Batch& batch;
  /// Null for an input that the node lacks.
  std::array<const Activations*, 6> inputs;
  const Activations& output;
};

inline kernels::Activation kernel_activation(graph::Activation activation) {
  static_assert(static_cast<int>(graph::Activation::sigmoid) == static_cast<int>(kernels::Activation::sigmoid));
  return static_cast<kernels::Activation>(activation);
}

/// The first item and the number of items in one of `parts` even shares.
inline std::pair<int, int> share_of(int items, int part, int parts) {
  const auto start = [&](std::int64_t index) { return static_cast<int>(items * index / parts); };
  return {start(part), start(part + 1) - start(part)};
}

// In row_steps.cc
void run(const graph::Input& operation, const Step& step);
void run(const graph::Embed& operation, const Step& step);
void run(const graph::AddPositions& operation, const Step& step);
void run(const graph::RopeAngles& operation, const Step& step);
void run(const graph::Rope& operation, const Step& step);
void run(const graph::MergeRows& operation, const Step& step);
void run(const graph::GatherRows& operation, const Step& step);
void run(const graph::ScatterRows& operation, const Step& step);
void run(const graph::Norm& operation, const Step& step);
void run(const graph::Activate& operation, const Step& step);
void run(const graph::Add& operation, const Step& step);
void run(const graph::Magnitude& operation, const Step& step);

// In matmul_steps.cc
void run(const graph::Linear& operation, const Step& step);
void run(const graph::GatedLinear& operation, const Step& step);
void run(const graph::Logits& operation, const Step& step);

// In convolution_step.cc and lstm_step.cc
void run(const graph::Convolution& operation, const Step& step);
void run(const graph::Lstm& operation, const Step& step);

// In attention_steps.cc
void run(const graph::Attention& operation, const Step& step);
void run(const graph::StoreCrossCache& operation, const Step& step);
void run(const graph::CrossScores& operation, const Step& step);

// These have nothing to compute: one is a view of its input, and the other lies in the context.
inline void run(const graph::Columns& /*operation*/, const Step& /*step*/) {}
inline void run(const graph::State& /*operation*/, const Step& /*step*/) {}

}  // namespace hearth::cpu
