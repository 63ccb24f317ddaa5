#include "backends/cpu/share_matmul.h"

#include <algorithm>

#include "kernels/row_scaled.h"

namespace hearth::cpu {
namespace {

using kernels::kRowsPerPass;
using kernels::kTile;

/// A slow core, or one that falls behind, holds the others up for one task at most.
constexpr int kTasksPerThread = 8;
/// A thread takes all rows through this much of the weights before the next. That is half of the smallest L2 caches,
/// and of a core's share of the N100's.
constexpr std::size_t kCachedWeightBytes = std::size_t{256} << 10;
/// With fewer rows, a part would spend its time on reading the weights.
constexpr int kMinRowsPerPart = 2 * kRowsPerPass;

/// With this many rows, multiplying by a weight takes far longer than reading it, so every thread can read them all.
constexpr int kMinRowsPerThread = 4 * kernels::kMaxLinearRows;

bool is_row_scaled(const kernels::Linear& job) { return job.input.form == kernels::OperandForm::rotated_bf16; }

/// Of one output tile's weights. For stored ones it is an upper bound.
std::size_t tile_bytes(const kernels::Linear& job, const kernels::Kernels& kernels) {
  const std::size_t strip = is_row_scaled(job)
                                ? kernels::row_scaled_strip_bytes(job.input_tiles)
                                : job.input_tiles * (job.int4 ? kernels.int4_block_bytes() : kernels.block_bytes());
  return job.gated ? 2 * strip : strip;
}

/// Tells the pool which weights came next in the last run.
void announce_next_weights(ExecutionContext& exec, const kernels::Linear& job) {
  std::span weights(job.weights, tile_bytes(job, exec.kernels) * job.output_tiles);
  if (job.strips != nullptr) weights = {job.strips[0].data, job.strips[(job.output_tiles << job.gated) - 1].data};
  exec.matmul_weights.resize(std::max(exec.matmul_weights.size(), exec.matmuls + 1));
  exec.matmul_weights[exec.matmuls++] = weights;
  exec.pool.expect_reads(exec.matmul_weights[exec.matmuls % exec.matmul_weights.size()]);
}

/// Shares in whole passes of the kernel.
std::pair<int, int> share_of_rows(int rows, int part, int parts) {
  const auto [first, count] = share_of(ceil_div(rows, kRowsPerPass), part, parts);
  const int row = first * kRowsPerPass;
  return {row, std::min(count * kRowsPerPass, rows - row)};
}

/// Gives each row of each band one scale, and returns the first band's first pass.
const std::byte* quantise_rows(ExecutionContext& exec, const kernels::Linear& whole, int bands) {
  const int passes = ceil_div(whole.rows, kRowsPerPass);
  const std::size_t pass_bytes = kernels::row_scaled_pass_bytes(whole.input_tiles);
  exec.matmul_scratch.reserve(pass_bytes * passes * bands);
  exec.pool.for_each(passes * bands, [&](int task, int /*worker*/) {
    const int row = task % passes * kRowsPerPass;
    exec.kernels.row_scaled()->quantise_pass(whole.input.from(row, task / passes * whole.input_tiles * kTile),
                                             std::min(kRowsPerPass, whole.rows - row), whole.input_tiles,
                                             exec.matmul_scratch.data() + task * pass_bytes);
  });
  return exec.matmul_scratch.data();
}

/// For a decoder's few rows, where there are too few output tiles to go round: each task is one group of an output
/// tile's inputs.
void share_by_inputs(ExecutionContext& exec, const kernels::Linear& whole) {
  const int groups = ceil_div(whole.input_tiles, kernels::kTilesPerGroup);
  const std::size_t block_bytes = tile_bytes(whole, exec.kernels) / whole.input_tiles;
  exec.matmul_scratch.reserve(sizeof(float) * whole.output_tiles * groups * whole.rows * kTile);
  const auto sums_of = [&](int tile, int group) {
    return kernels::Rows{exec.matmul_scratch.data<float>() + (tile * groups + group) * whole.rows * kTile, kTile};
  };
  exec.pool.for_each(whole.output_tiles * groups, [&](int task, int /*worker*/) {
    const int tile = task / groups;
    const int first = task % groups * kernels::kTilesPerGroup;
    const kernels::Linear part = part_of(whole, exec.kernels, {0, whole.rows}, {tile, 1});
    exec.kernels.linear({.input = whole.input.from(0, first * kTile),
                         .rows = whole.rows,
                         .input_tiles = std::min(kernels::kTilesPerGroup, whole.input_tiles - first),
                         .weights = part.weights + first * block_bytes,
                         .output_tiles = 1,
                         .bias = first == 0 ? part.bias : nullptr,
                         .output = {sums_of(tile, task % groups)},
                         .int4 = whole.int4});
  });
  exec.pool.for_each(whole.output_tiles, [&](int tile, int /*worker*/) {
    const kernels::Rows total = sums_of(tile, 0);
    for (int group = 1; group < groups; ++group)
      exec.kernels.elementwise(total, whole.rows, kTile, kernels::Activation::none, sums_of(tile, group), {total});
    const kernels::Linear part = part_of(whole, exec.kernels, {0, whole.rows}, {tile, 1});
    exec.kernels.elementwise(total, whole.rows, kTile, whole.activation, part.residual, part.output);
  });
}

}  // namespace

kernels::Linear part_of(kernels::Linear job, const kernels::Kernels& kernels, std::pair<int, int> rows,
                        std::pair<int, int> tiles) {
  const int row = rows.first;
  const int tile = tiles.first;
  if (job.strips != nullptr) {
    job.strips += job.gated ? 2 * tile : tile;
  } else {
    job.weights += tile_bytes(job, kernels) * tile;
  }
  job.rows = rows.second;
  job.output_tiles = tiles.second;
  job.input = job.input.from(row);
  job.output = job.output.from(row, tile * kTile);
  if (job.bias != nullptr) job.bias += tile * kTile;
  if (job.gate_bias != nullptr) job.gate_bias += tile * kTile;
  if (job.residual.data != nullptr) job.residual = job.residual.from(row, tile * kTile);
  if (job.peaks.data != nullptr) job.peaks.data = job.peaks[row] + tile;
  return job;
}

void share_matmul(ExecutionContext& exec, const kernels::Linear& whole, int bands) {
  announce_next_weights(exec, whole);
  const int threads = exec.pool.size();
  const bool has_few_tiles = whole.output_tiles * bands < 2 * threads;
  if (has_few_tiles && whole.rows <= kMinRowsPerPart && whole.input_tiles > kernels::kTilesPerGroup && bands == 1 &&
      !is_row_scaled(whole) && whole.strips == nullptr && !whole.gated && whole.peaks.data == nullptr) {
    return share_by_inputs(exec, whole);
  }

  int row_parts = ceil_div(whole.rows, kernels::kMaxLinearRows);
  const int cache_parts =
      row_parts == 1 ? 1
                     : static_cast<int>(tile_bytes(whole, exec.kernels) * whole.output_tiles / kCachedWeightBytes) + 1;
  const int column_parts =
      std::min(whole.output_tiles, std::max(cache_parts, ceil_div(threads * kTasksPerThread, row_parts * bands)));
  if (has_few_tiles)
    row_parts =
        std::max(row_parts, std::min(whole.rows / kMinRowsPerPart, ceil_div(2 * threads, column_parts * bands)));

  // With rows enough, each thread's queue is a range of them, which then stays in its caches from step to step.
  const int ranges = whole.rows >= kMinRowsPerThread * threads ? threads : 1;
  const int parts_per_range = ceil_div(row_parts, ranges);
  const int tasks_per_range = parts_per_range * bands * column_parts;

  const std::byte* passes = is_row_scaled(whole) ? quantise_rows(exec, whole, bands) : nullptr;
  exec.pool.for_each(ranges * tasks_per_range, [&](int task, int worker) {
    const int row_part = task / tasks_per_range * parts_per_range + task % parts_per_range;
    const auto rows = share_of_rows(whole.rows, row_part, ranges * parts_per_range);
    const int band = task / parts_per_range % bands;
    const int column_part = task % tasks_per_range / parts_per_range / bands;
    kernels::Linear job = part_of(whole, exec.kernels, rows, share_of(whole.output_tiles, column_part, column_parts));
    job.input = job.input.from(0, band * whole.input_tiles * kTile);
    job.output = job.output.from(0, band * whole.output_tiles * kTile);
    if (passes != nullptr) {
      const int pass = band * ceil_div(whole.rows, kRowsPerPass) + rows.first / kRowsPerPass;
      return exec.kernels.row_scaled()->linear(job, passes + pass * kernels::row_scaled_pass_bytes(whole.input_tiles));
    }
    if (job.strips != nullptr)
      job.scratch = exec.scratch(worker, kernels::kStripScratchBytes * job.rows * job.input_tiles);
    exec.kernels.linear(job);
  });
}

}  // namespace hearth::cpu
