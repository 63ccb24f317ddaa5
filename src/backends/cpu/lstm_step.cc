#include <algorithm>

#include "backends/cpu/share_matmul.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Overwrites the gates. The kernels have the only vector sigmoid, and tanh(x) is 2 sigmoid(2 x) - 1.
void update_cell(const kernels::Kernels& kernels, float* gates, int width, float* hidden, float* cell) {
  const auto sigmoid = [&](float* values, int count) {
    kernels.elementwise({values}, 1, count, kernels::Activation::sigmoid, {}, {{values}});
  };
  for (int at = 0; at < width; ++at) gates[2 * width + at] *= 2;
  sigmoid(gates, 4 * width);
  for (int at = 0; at < width; ++at) {
    cell[at] = gates[width + at] * cell[at] + gates[at] * (2 * gates[2 * width + at] - 1);
    hidden[at] = 2 * cell[at];
  }
  sigmoid(hidden, width);
  for (int at = 0; at < width; ++at) hidden[at] = gates[3 * width + at] * (2 * hidden[at] - 1);
  std::fill(hidden + width, hidden + round_up(width, kTile), 0.F);
}

}  // namespace

void run(const graph::Lstm& operation, const Step& step) {
  ExecutionContext& exec = step.exec;
  const BatchLayout& layout = *step.output.layout;
  const int padded = step.output.tiles() * kTile;
  const auto hidden_of = [&](int row) {
    return layout.sequences()[layout.sequence_of(row)].context->recurrent(*step.inputs[1]->state);
  };
  const auto has_own_state = [&](int first, int row) {
    while (first < row && hidden_of(first) != hidden_of(row)) ++first;
    return first == row;
  };

  // Neighbouring rows with different contexts do not depend on each other, so they share one pass over the weights.
  for (int first = 0, end = 1; first < step.output.rows; first = end++) {
    while (end < step.output.rows && end - first < kernels::kMaxLinearRows && has_own_state(first, end)) ++end;
    const int count = end - first;
    const int gate_columns = step.inputs[0]->tiles() * kTile;
    const std::size_t gate_bytes = sizeof(float) * count * gate_columns;
    exec.shared_scratch.reserve(gate_bytes + exec.kernels.span_bytes() * count * step.output.tiles());
    const kernels::Rows gates{exec.shared_scratch.data<float>(), gate_columns};
    const kernels::Operand previous{exec.shared_scratch.data() + gate_bytes, count, 0, exec.operand_form};
    for (int row = first; row < end; ++row)
      exec.kernels.elementwise({hidden_of(row)}, 1, padded, kernels::Activation::none, {},
                               {{}, previous.from(row - first)});
    share_matmul(exec, {.input = previous,
                        .rows = count,
                        .input_tiles = step.output.tiles(),
                        .weights = exec.weights.blocks(operation.weight),
                        .output_tiles = step.inputs[0]->tiles(),
                        .residual = step.inputs[0]->floats.from(first),
                        .output = {gates}});
    exec.pool.for_each(count, [&](int task, int /*worker*/) {
      float* hidden = hidden_of(first + task);
      update_cell(exec.kernels, gates[task], step.output.width, hidden, hidden + padded);
      exec.kernels.elementwise({hidden}, 1, padded, kernels::Activation::none, {}, step.output.from(first + task));
    });
  }
}

}  // namespace hearth::cpu
