// The operations that work row by row, and how they are shared among threads.

#include <algorithm>
#include <cmath>

#include "backends/cpu/step.h"
#include "base/fail.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;

/// Enough rows to outweigh handing them to another thread.
constexpr int kRowsPerTask = 32;

/// Calls `body(first_row, rows, worker)` over the output's rows.
template <typename Body>
void for_row_ranges(const Step& step, const Body& body) {
  step.shop.pool.for_each(ceil_div(step.output.rows, kRowsPerTask), [&](int task, int worker) {
    const int first = task * kRowsPerTask;
    body(first, std::min(kRowsPerTask, step.output.rows - first), worker);
  });
}

/// Makes each row of the output with `fill(row, values)`. The values start as zeros.
template <typename Fill>
void gather_rows(const Step& step, const Fill& fill) {
  const int padded = step.output.tiles() * kTile;
  for_row_ranges(step, [&](int first, int rows, int worker) {
    auto* values = step.shop.scratch<float>(worker, padded);
    for (int row = first; row < first + rows; ++row) {
      std::fill_n(values, padded, 0.F);
      fill(row, values);
      step.shop.kernels.elementwise({values}, 1, padded, kernels::Activation::none, {}, step.output.from(row));
    }
  });
}

}  // namespace

void run(const graph::Features& /*operation*/, const Step& step) {
  const std::size_t width = step.output.width;
  if (step.batch.features.size() != step.output.rows * width) {
    fail<std::invalid_argument>("{} features for {} rows of {}", step.batch.features.size(), step.output.rows, width);
  }
  gather_rows(step, [&](int row, float* values) { std::copy_n(&step.batch.features[row * width], width, values); });
}

void run(const graph::Embed& operation, const Step& step) {
  const std::byte* table = step.shop.weights.blocks(operation.table);
  gather_rows(step, [&](int row, float* values) {
    if (const auto given = step.batch.embeddings; !given.empty() && given[row] != nullptr) {
      std::copy_n(given[row], step.output.width, values);
      return;
    }
    const int token = step.batch.tokens[row];
    if (token < 0 || token >= operation.table->rows) fail<std::out_of_range>("there is no token {}", token);
    step.shop.kernels.unpack_weights(table, step.output.tiles(), token, values);
    if (step.shop.weights.blocks_are_mixed()) {
      step.shop.kernels.mix(values, step.output.tiles());
      std::fill(values + step.output.width, values + step.output.tiles() * kTile, 0.F);
    }
    for (float& value : std::span(values, step.output.width)) value *= operation.scale;
  });
}

void run(const graph::AddPositions& operation, const Step& step) {
  const kernels::ConstRows table = step.shop.weights.floats(operation.table);
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    for (int row = first; row < first + rows; ++row) {
      auto [sequence, position] = (*step.output.layout)[row];
      if (const auto positions = step.batch.sequences[sequence].positions; !positions.empty())
        position = positions[position];
      if (position >= operation.table->rows) fail<std::out_of_range>("there is no position {}", position);
      step.shop.kernels.elementwise(step.inputs[0]->floats.from(row), 1, step.output.width, kernels::Activation::none,
                                    table.from(position), step.output.from(row));
    }
  });
}

void run(const graph::Angles& operation, const Step& step) {
  const float* frequencies = step.shop.weights.floats(operation.table).data;
  const int half = operation.table->columns;
  gather_rows(step, [&](int row, float* values) {
    for (int at = 0; at < half; ++at) {
      const float angle = static_cast<float>((*step.output.layout)[row].position) * frequencies[at];
      values[at] = std::cos(angle);
      values[half + at] = std::sin(angle);
    }
  });
}

void run(const graph::Rotate& operation, const Step& step) {
  const float* gain = step.shop.weights.floats(operation.gain).data;
  const int size = step.inputs[1]->width;
  const int half = size / 2;
  gather_rows(step, [&](int row, float* values) {
    const float* cosines = step.inputs[1]->floats[row];
    const float* sines = cosines + half;
    for (int column = 0; column < step.output.width; column += size) {
      const float* head = step.inputs[0]->floats[row] + column;
      float* turned = values + column;
      if (gain != nullptr) {
        step.shop.kernels.layer_norm({{head}, 1, size, gain + column, nullptr, operation.epsilon, {{turned}}});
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

void run(const graph::Unfold& operation, const Step& step) {
  const Activations& input = *step.inputs[0];
  gather_rows(step, [&](int row, float* values) {
    const auto [sequence, position] = (*step.output.layout)[row];
    const BatchLayout::Run& source = input.layout->sequences()[sequence];
    for (int tap = 0; tap < 3; ++tap) {
      const int at = position * operation.stride + tap - 1;
      if (at >= 0 && at < source.rows)
        std::copy_n(input.floats[source.first + at], input.width, values + tap * input.width);
    }
  });
}

void run(const graph::MergeRows& operation, const Step& step) {
  const Activations& input = *step.inputs[0];
  if (input.rows != step.output.rows * operation.count) fail<std::invalid_argument>("rows are left over in a merge");
  const float share = operation.averages ? 1 / static_cast<float>(operation.count) : 1;
  gather_rows(step, [&](int row, float* values) {
    for (int part = 0; part < operation.count; ++part) {
      const float* from = input.floats[row * operation.count + part];
      float* to = operation.averages ? values : values + part * input.width;
      for (int at = 0; at < input.width; ++at) to[at] += share * from[at];
    }
  });
}

void run(const graph::SelectRows& /*operation*/, const Step& step) {
  gather_rows(step, [&](int row, float* values) {
    std::copy_n(step.inputs[0]->floats[step.batch.selected_rows[row]], step.output.width, values);
  });
}

void run(const graph::Substitute& /*operation*/, const Step& step) {
  const int width = step.output.width;
  gather_rows(step, [&](int row, float* values) {
    const auto [sequence, position] = (*step.output.layout)[row];
    const std::span<const float> substitutes = step.batch.sequences[sequence].substitutes;
    const std::size_t to_end =
        static_cast<std::size_t>(step.output.layout->sequences()[sequence].rows - position) * width;
    std::copy_n(to_end <= substitutes.size() ? substitutes.last(to_end).data() : step.inputs[0]->floats[row], width,
                values);
  });
}

void run(const graph::LayerNorm& operation, const Step& step) {
  const float* gain = step.shop.weights.floats(operation.gain).data;
  const float* bias = step.shop.weights.floats(operation.bias).data;
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    step.shop.kernels.layer_norm({step.inputs[0]->floats.from(first), rows, step.output.width, gain, bias,
                                  operation.epsilon, step.output.from(first)});
  });
}

void run(const graph::Activate& operation, const Step& step) {
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    step.shop.kernels.elementwise(step.inputs[0]->floats.from(first), rows, step.output.width,
                                  kernel_activation(operation.activation), {}, step.output.from(first));
  });
}

void run(const graph::Add& /*operation*/, const Step& step) {
  for_row_ranges(step, [&](int first, int rows, int /*worker*/) {
    step.shop.kernels.elementwise(step.inputs[0]->floats.from(first), rows, step.output.width,
                                  kernels::Activation::none, step.inputs[1]->floats.from(first),
                                  step.output.from(first));
  });
}

void run(const graph::Magnitude& /*operation*/, const Step& step) {
  gather_rows(step, [&](int row, float* values) {
    const float* real = step.inputs[0]->floats[row];
    std::transform(real, real + step.output.width, step.inputs[1]->floats[row], values,
                   [](float x, float y) { return std::sqrt(x * x + y * y); });
  });
}

}  // namespace hearth::cpu
