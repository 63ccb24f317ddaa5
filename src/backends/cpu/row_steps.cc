// The operations that work row by row, and how they are shared among threads.

#include <algorithm>
#include <cmath>

#include "backends/cpu/step.h"
#include "kernels/stored_strip.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Enough rows to outweigh handing them to another thread.
constexpr int kMaxRowsPerTask = 24;

/// Calls `body(first_row, rows, worker)` over the output's rows.
template <typename Body>
void for_row_ranges(const Step& step, const Body& body) {
  const int tasks = ceil_div(step.output.rows, kMaxRowsPerTask);
  step.exec.pool.for_each(tasks, [&](int task, int worker) {
    const auto [first, rows] = share_of(step.output.rows, task, tasks);
    body(first, rows, worker);
  });
}

/// Makes each row of the output with `fill(row, values)`. The values start as zeros.
template <typename Fill>
void fill_each_row(const Step& step, const Fill& fill) {
  const int padded = step.output.tiles() * kTile;
  for_row_ranges(step, [&](int first, int rows, int worker) {
    auto* values = step.exec.scratch<float>(worker, padded);
    for (int row = first; row < first + rows; ++row) {
      std::fill_n(values, padded, 0.F);
      fill(row, values);
      step.exec.kernels.elementwise({values}, 1, padded, kernels::Activation::none, {}, step.output.from(row));
    }
  });
}

}  // namespace

void run(const graph::Input& operation, const Step& step) {
  if (operation.element != graph::Element::real) return;
  const std::size_t width = step.output.width;
  fill_each_row(step,
                [&](int row, float* values) { std::copy_n(&step.output.bound_reals[row * width], width, values); });
}

void run(const graph::Embed& operation, const Step& step) {
  const std::byte* table = step.exec.weights.blocks(operation.table);
  const kernels::WeightStrip* strips = step.exec.weights.stored_table(operation.table);
  fill_each_row(step, [&](int row, float* values) {
    const int token = step.inputs[0]->indices[row];
    if (strips == nullptr) {
      step.exec.kernels.unpack_weights(table, step.output.tiles(), token, values);
    } else if (const kernels::WeightStrip& strip = strips[token / kTile]; kernels::strip_layout(strip.type)) {
      kernels::unpack_stored_row(strip, token % kTile, step.output.tiles(), values);
    } else {
      step.exec.kernels.unpack_weights(strip.data, step.output.tiles(), token % kTile, values);
    }
    if (step.exec.operand_form == kernels::OperandForm::rotated_spans) {
      step.exec.kernels.hadamard(values, step.output.tiles());
      std::fill(values + step.output.width, values + step.output.tiles() * kTile, 0.F);
    }
    for (float& value : std::span(values, step.output.width)) value *= operation.scale;
  });
}

void run(const graph::AddPositions& operation, const Step& step) {
  const kernels::ConstRows table = step.exec.weights.floats(operation.table);
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    for (int row = first; row < first + rows; ++row) {
      step.exec.kernels.elementwise(step.inputs[0]->floats.from(row), 1, step.output.width, kernels::Activation::none,
                                    table.from(step.inputs[1]->indices[row]), step.output.from(row));
    }
  });
}

void run(const graph::RopeAngles& operation, const Step& step) {
  const float* frequencies = step.exec.weights.floats(operation.frequencies).data;
  const int half = operation.frequencies->columns;
  fill_each_row(step, [&](int row, float* values) {
    for (int at = 0; at < half; ++at) {
      const float angle = static_cast<float>(step.inputs[0]->indices[row]) * frequencies[at];
      values[at] = std::cos(angle);
      values[half + at] = std::sin(angle);
    }
  });
}

void run(const graph::Rope& operation, const Step& step) {
  const float* gain = step.exec.weights.floats(operation.gain).data;
  const int size = step.inputs[1]->width;
  const int half = size / 2;
  fill_each_row(step, [&](int row, float* values) {
    const float* cosines = step.inputs[1]->floats[row];
    const float* sines = cosines + half;
    for (int column = 0; column < step.output.width; column += size) {
      const float* head = step.inputs[0]->floats[row] + column;
      float* turned = values + column;
      if (gain != nullptr) {
        step.exec.kernels.norm(
            {{head}, 1, size, gain + column, nullptr, operation.epsilon, {{turned}}, /*subtracts_mean=*/false});
        head = turned;
      }
#pragma clang loop vectorize(assume_safety)
      for (int at = 0; at < half; ++at) {
        const float first = head[at];
        const float second = head[half + at];
        turned[at] = first * cosines[at] - second * sines[at];
        turned[half + at] = second * cosines[at] + first * sines[at];
      }
    }
  });
}

void run(const graph::MergeRows& operation, const Step& step) {
  const Activations& input = *step.inputs[0];
  const float share = operation.averages ? 1 / static_cast<float>(operation.count) : 1;
  fill_each_row(step, [&](int row, float* values) {
    for (int part = 0; part < operation.count; ++part) {
      const float* from = input.floats[row * operation.count + part];
      float* to = operation.averages ? values : values + part * input.width;
      for (int at = 0; at < input.width; ++at) to[at] += share * from[at];
    }
  });
}

void run(const graph::GatherRows& /*operation*/, const Step& step) {
  fill_each_row(step, [&](int row, float* values) {
    std::copy_n(step.inputs[0]->floats[step.inputs[1]->indices[row]], step.output.width, values);
  });
}

void run(const graph::ScatterRows& /*operation*/, const Step& step) {
  const auto copy_rows = [&](const Activations& source, int from, int to, int rows) {
    step.exec.kernels.elementwise(source.floats.from(from), rows, step.output.width, kernels::Activation::none, {},
                                  step.output.from(to));
  };
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) { copy_rows(*step.inputs[0], first, first, rows); });
  for (int at = 0; at < step.inputs[1]->rows; ++at) copy_rows(*step.inputs[2], at, step.inputs[1]->indices[at], 1);
}

void run(const graph::Norm& operation, const Step& step) {
  const float* gain = step.exec.weights.floats(operation.gain).data;
  const float* bias = step.exec.weights.floats(operation.bias).data;
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    step.exec.kernels.norm({step.inputs[0]->floats.from(first), rows, step.output.width, gain, bias, operation.epsilon,
                            step.output.from(first), operation.kind == graph::Norm::Kind::layer});
  });
}

void run(const graph::Activate& operation, const Step& step) {
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    step.exec.kernels.elementwise(step.inputs[0]->floats.from(first), rows, step.output.width,
                                  kernel_activation(operation.activation), {}, step.output.from(first));
  });
}

void run(const graph::Add& /*operation*/, const Step& step) {
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    step.exec.kernels.elementwise(step.inputs[0]->floats.from(first), rows, step.output.width,
                                  kernels::Activation::none, step.inputs[1]->floats.from(first),
                                  step.output.from(first));
  });
}

void run(const graph::Magnitude& /*operation*/, const Step& step) {
  fill_each_row(step, [&](int row, float* values) {
    const float* real = step.inputs[0]->floats[row];
    std::transform(real, real + step.output.width, step.inputs[1]->floats[row], values,
                   [](float x, float y) { return std::sqrt(x * x + y * y); });
  });
}

}  // namespace hearth::cpu
