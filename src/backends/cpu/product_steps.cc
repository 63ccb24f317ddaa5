// Products with weights, and how they are shared among threads.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "backends/cpu/step.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Lets a thread that falls behind hold the others up only briefly.
constexpr int kTasksPerThread = 8;
/// Tiles of 64 logits that each row has computed again. They hold at least its 16 best, and mostly far more.
constexpr int kRescoredTiles = 16;

/// The product of all of the step's rows with `count` output tiles.
kernels::Linear product_of(const Step& step, const std::byte* weights, std::size_t block_bytes, int tile, int count) {
  const Activations& input = *step.inputs[0];
  return {.input = input.operand,
          .rows = input.rows,
          .input_tiles = input.tiles(),
          .weights = weights + block_bytes * input.tiles() * tile,
          .output_tiles = count,
          .output = step.output.from(0, tile * kTile)};
}

/// The first tile and the number of tiles in one of `parts` even shares.
std::pair<int, int> share_of(int tiles, int part, int parts) {
  const int first = tiles * part / parts;
  return {first, tiles * (part + 1) / parts - first};
}

/// `wanted` has the weights and says what follows the product.
void run_product(const Step& step, const kernels::Linear& wanted) {
  Workshop& shop = step.shop;
  const std::size_t block_bytes = wanted.coarse ? shop.kernels.coarse_block_bytes() : shop.kernels.block_bytes();
  const int rows = step.output.rows;
  const int row_parts = ceil_div(rows, kernels::kMaxLinearRows);
  // A few rows are bound by memory, which is read fastest in one long run for each thread.
  const int tasks = shop.pool.size() * (rows <= kernels::kMaxEstimateRows ? 1 : kTasksPerThread);
  const int column_parts = std::min(step.output.tiles(), ceil_div(tasks, row_parts));
  shop.pool.for_each(row_parts * column_parts, [&](int task, int /*worker*/) {
    const int row = task % row_parts * kernels::kMaxLinearRows;
    const auto [tile, count] = share_of(step.output.tiles(), task / row_parts, column_parts);
    kernels::Linear job = product_of(step, wanted.weights, block_bytes * (wanted.gated ? 2 : 1), tile, count);
    job.input = job.input.from(row);
    job.output = job.output.from(row);
    job.rows = std::min(kernels::kMaxLinearRows, rows - row);
    job.activation = wanted.activation;
    job.coarse = wanted.coarse;
    job.gated = wanted.gated;
    if (wanted.bias != nullptr) job.bias = wanted.bias + tile * kTile;
    if (step.inputs[1] != nullptr) job.residual = step.inputs[1]->floats.from(row, tile * kTile);
    shop.kernels.linear(job);
  });
}

template <typename Operation>
kernels::Linear layer_product(const Operation& operation, const WeightStore& weights) {
  const bool coarse = weights.layers_are_coarse();
  return {.weights = coarse ? weights.coarse_blocks(operation.weight) : weights.blocks(operation.weight),
          .activation = kernel_activation(operation.activation),
          .coarse = coarse};
}

}  // namespace

void run(const graph::Linear& operation, const Step& step) {
  kernels::Linear wanted = layer_product(operation, step.shop.weights);
  wanted.bias = step.shop.weights.floats(operation.bias).data;
  run_product(step, wanted);
}

void run(const graph::GatedLinear& operation, const Step& step) {
  kernels::Linear wanted = layer_product(operation, step.shop.weights);
  wanted.gated = true;
  run_product(step, wanted);
}

void run(const graph::Logits& operation, const Step& step) {
  Workshop& shop = step.shop;
  const int rows = step.output.rows;
  const int tiles = step.output.tiles();
  const std::size_t coarse_bytes = shop.kernels.coarse_block_bytes();
  if (coarse_bytes == 0 || step.batch.exact_logits || rows > kernels::kMaxEstimateRows ||
      tiles <= rows * kRescoredTiles) {
    return run_product(step, {.weights = shop.weights.blocks(operation.weight)});
  }

  shop.shared_scratch.reserve(sizeof(float) * rows * tiles);
  const kernels::Rows peaks{shop.shared_scratch.data<float>(), tiles};
  const int parts = shop.pool.size() * kTasksPerThread;
  shop.pool.for_each(parts, [&](int part, int /*worker*/) {
    const auto [tile, count] = share_of(tiles, part, parts);
    shop.kernels.estimate(product_of(step, shop.weights.coarse_blocks(operation.weight), coarse_bytes, tile, count),
                          {peaks.data + tile, peaks.stride});
  });

  std::array<int, kernels::kMaxEstimateRows * kRescoredTiles> best{};
  const std::span order(shop.scratch<int>(0, tiles), tiles);
  for (int row = 0; row < rows; ++row) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + kRescoredTiles, std::greater(),
                              [&](int tile) { return peaks[row][tile]; });
    std::copy_n(order.begin(), kRescoredTiles, &best[row * kRescoredTiles]);
  }
  const auto chosen = std::span(best).first(rows * kRescoredTiles);
  std::ranges::sort(chosen);
  const auto distinct = std::unique(chosen.begin(), chosen.end()) - chosen.begin();
  shop.pool.for_each(static_cast<int>(distinct), [&](int task, int /*worker*/) {
    shop.kernels.linear(
        product_of(step, shop.weights.blocks(operation.weight), shop.kernels.block_bytes(), chosen[task], 1));
  });
}

void run(const graph::Lstm& operation, const Step& step) {
  const kernels::Kernels& kernels = step.shop.kernels;
  const int width = step.output.width;
  const std::size_t gate_bytes = sizeof(float) * 4 * width;
  std::byte* scratch = step.shop.scratch(0, gate_bytes + step.output.tiles() * kernels.span_bytes());
  auto* gates = reinterpret_cast<float*>(scratch);
  const kernels::Operand previous{scratch + gate_bytes, 1};
  float* hidden = step.batch.recurrent_state.data();
  float* cell = hidden + width;
  const auto sigmoid = [](float x) { return 1 / (1 + std::exp(-x)); };
  const auto tanh = [&](float x) { return 2 * sigmoid(2 * x) - 1; };
  for (int row = 0; row < step.output.rows; ++row) {
    kernels.elementwise({hidden}, 1, width, kernels::Activation::none, {}, {{}, previous});
    kernels.linear({.input = previous,
                    .rows = 1,
                    .input_tiles = step.output.tiles(),
                    .weights = step.shop.weights.blocks(operation.weight),
                    .output_tiles = step.inputs[0]->tiles(),
                    .residual = step.inputs[0]->floats.from(row),
                    .output = {{gates}}});
    for (int at = 0; at < width; ++at) {
      cell[at] = sigmoid(gates[width + at]) * cell[at] + sigmoid(gates[at]) * tanh(gates[2 * width + at]);
      hidden[at] = sigmoid(gates[3 * width + at]) * tanh(cell[at]);
    }
    kernels.elementwise({hidden}, 1, width, kernels::Activation::none, {}, step.output.from(row));
  }
}

}  // namespace hearth::cpu
