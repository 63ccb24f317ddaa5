// The operations that are matmuls with weights.

#include <algorithm>
#include <ranges>

#include "backends/cpu/share_matmul.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Tiles of 64 logits that each row has computed again. They hold at least its 16 best, and mostly far more.
constexpr int kRescoredTiles = 16;

/// From the step's first input to its output.
kernels::Linear matmul_of(const Step& step, const graph::WeightRef& bias) {
  return {.input = step.inputs[0]->operand,
          .rows = step.output.rows,
          .input_tiles = step.inputs[0]->tiles(),
          .output_tiles = step.output.tiles(),
          .bias = step.exec.weights.floats(bias).data,
          .output = step.output};
}

}  // namespace

void run(const graph::Linear& operation, const Step& step) {
  kernels::Linear job = matmul_of(step, operation.bias);
  step.exec.weights.bind_layer(job, operation.weight);
  job.activation = kernel_activation(operation.activation);
  if (step.inputs[1] != nullptr) job.residual = step.inputs[1]->floats;
  share_matmul(step.exec, job);
}

void run(const graph::GatedLinear& operation, const Step& step) {
  const WeightStore& weights = step.exec.weights;
  const auto& [gate, up] = operation;
  kernels::Linear job = matmul_of(step, up.bias);
  weights.bind_layer(job, gate.weight, up.weight);
  job.activation = kernel_activation(gate.activation);
  job.gated = true;
  job.gate_bias = weights.floats(gate.bias).data;
  share_matmul(step.exec, job);
}

void run(const graph::Logits& operation, const Step& step) {
  ExecutionContext& exec = step.exec;
  const int rows = step.output.rows;
  const int tiles = step.output.tiles();
  kernels::Linear exact = matmul_of(step, operation.bias);
  exact.weights = exec.weights.blocks(operation.weight);
  exact.strips = exec.weights.stored_table(operation.weight);
  if (exact.strips != nullptr || exec.kernels.int4_block_bytes() == 0 || step.batch.exact_logits ||
      tiles <= kRescoredTiles)
    return share_matmul(exec, exact);

  kernels::Linear rough = exact;
  rough.weights = exec.weights.int4_blocks(operation.weight);
  rough.int4 = true;
  exec.shared_scratch.reserve(sizeof(float) * rows * tiles + sizeof(int) * rows * kRescoredTiles);
  rough.peaks = {exec.shared_scratch.data<float>(), tiles};
  share_matmul(exec, rough);

  // Each row has only its own best tiles computed again, so that its logits do not depend on the rest of the batch.
  auto* best = reinterpret_cast<int*>(rough.peaks[rows]);
  exec.pool.for_each(rows, [&](int row, int /*worker*/) {
    std::ranges::partial_sort_copy(std::views::iota(0, tiles), std::span(best + row * kRescoredTiles, kRescoredTiles),
                                   [peaks = rough.peaks[row]](int a, int b) { return peaks[a] > peaks[b]; });
  });
  exec.pool.for_each(rows * kRescoredTiles, [&](int task, int /*worker*/) {
    // Beams mostly agree on their best tiles, which then come from the cache.
    const int row = task % rows;
    exec.kernels.linear(part_of(exact, exec.kernels, {row, 1}, {best[row * kRescoredTiles + task / rows], 1}));
  });
}

}  // namespace hearth::cpu
