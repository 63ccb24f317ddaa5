// Matmuls with weights, and how they are shared among threads.

#include <algorithm>
#include <array>
#include <numeric>

#include "backends/cpu/step.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Lets a thread that falls behind hold the others up only briefly.
constexpr int kTasksPerThread = 8;
/// Tiles of 64 logits that each row has computed again. They hold at least its 16 best, and mostly far more.
constexpr int kRescoredTiles = 16;

/// Shares in whole passes of the kernel. A part of only a few rows would read all the weights for little work.
std::pair<int, int> share_of_rows(int rows, int part, int parts) {
  const auto [first, count] = share_of(ceil_div(rows, kernels::kRowsPerPass), part, parts);
  const int row = first * kernels::kRowsPerPass;
  return {row, std::min(count * kernels::kRowsPerPass, rows - row)};
}

/// The part of a matmul that gives `count` output tiles.
kernels::Linear tiles_of(kernels::Linear job, const kernels::Kernels& kernels, int tile, int count) {
  const std::size_t block_bytes = job.int4 ? kernels.int4_block_bytes() : kernels.block_bytes();
  const std::size_t strip = job.gated ? 2 * tile : tile;
  if (job.strips != nullptr) {
    job.strips += strip;
  } else {
    job.weights += block_bytes * job.input_tiles * strip;
  }
  job.output_tiles = count;
  job.output = job.output.from(0, tile * kTile);
  if (job.bias != nullptr) job.bias += tile * kTile;
  if (job.gate_bias != nullptr) job.gate_bias += tile * kTile;
  if (job.residual.data != nullptr) job.residual = job.residual.from(0, tile * kTile);
  return job;
}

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

void share_matmul(ExecutionContext& exec, const kernels::Linear& whole, int bands) {
  const int row_parts = ceil_div(whole.rows, kernels::kMaxLinearRows);
  // A few rows are bound by memory, which is read fastest in one long run for each thread.
  const int runs = whole.rows <= kernels::kMaxEstimateRows ? 1 : kTasksPerThread / (row_parts == 1 ? 2 : 1);
  const int tasks = exec.pool.size() * runs;
  const int column_parts = std::min(whole.output_tiles, ceil_div(tasks, row_parts * bands));
  exec.pool.for_each(row_parts * column_parts * bands, [&](int task, int worker) {
    const auto [row, rows] = share_of_rows(whole.rows, task % row_parts, row_parts);
    const auto [tile, count] = share_of(whole.output_tiles, task / row_parts % column_parts, column_parts);
    const int band = task / row_parts / column_parts;
    kernels::Linear job = tiles_of(whole, exec.kernels, tile, count);
    job.rows = rows;
    job.input = job.input.from(row, band * whole.input_tiles * kTile);
    job.output = job.output.from(row, band * whole.output_tiles * kTile);
    if (job.residual.data != nullptr) job.residual = job.residual.from(row);
    if (job.strips != nullptr) job.scratch = exec.scratch(worker, kernels::kStripScratchBytes * rows * job.input_tiles);
    exec.kernels.linear(job);
  });
}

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
      rows > kernels::kMaxEstimateRows || tiles <= rows * kRescoredTiles) {
    return share_matmul(exec, exact);
  }

  kernels::Linear rough = exact;
  rough.weights = exec.weights.int4_blocks(operation.weight);
  rough.int4 = true;
  exec.shared_scratch.reserve(sizeof(float) * rows * tiles);
  const kernels::Rows peaks{exec.shared_scratch.data<float>(), tiles};
  const int parts = exec.pool.size() * kTasksPerThread;
  exec.pool.for_each(parts, [&](int part, int /*worker*/) {
    const auto [tile, count] = share_of(tiles, part, parts);
    exec.kernels.estimate(tiles_of(rough, exec.kernels, tile, count), {peaks.data + tile, peaks.stride});
  });

  std::array<int, kernels::kMaxEstimateRows * kRescoredTiles> best{};
  const std::span order(exec.scratch<int>(0, tiles), tiles);
  for (int row = 0; row < rows; ++row) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + kRescoredTiles, std::greater(),
                              [&](int tile) { return peaks[row][tile]; });
    std::copy_n(order.begin(), kRescoredTiles, &best[row * kRescoredTiles]);
  }
  const auto chosen = std::span(best).first(rows * kRescoredTiles);
  std::ranges::sort(chosen);
  const auto distinct = std::unique(chosen.begin(), chosen.end()) - chosen.begin();
  exec.pool.for_each(static_cast<int>(distinct), [&](int task, int /*worker*/) {
    exec.kernels.linear(tiles_of(exact, exec.kernels, chosen[task], 1));
  });
}

}  // namespace hearth::cpu
