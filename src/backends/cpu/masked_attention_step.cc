// Attention as it is defined. Models run paged, and this is what they are checked against.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/cpu/step.h"

namespace hearth::cpu {

void run(const graph::MaskedAttention& operation, const Step& step) {
  const auto& [queries, keys, values] = step.inputs;
  const int window = graph::causal_window(operation);
  const int size = operation.heads.size;
  const int heads = queries->width / size;
  const int group = queries->width / keys->width;
  step.shop.pool.for_each(step.output.rows * heads, [&](int task, int worker) {
    const int row = task / heads;
    const int column = task % heads * size;
    const int key_column = task % heads / group * size;
    const int start = step.output.layout->sequences()[(*step.output.layout)[row].sequence].first;
    const int first = window > 0 ? std::max(start, row - window + 1) : start;

    const int count = row + 1 - first;
    auto* result = step.shop.scratch<float>(worker, size + count);
    const std::span weights(result + size, count);
    const float* query = queries->floats[row] + column;
    for (int key = 0; key < count; ++key) {
      weights[key] =
          operation.heads.scale * std::inner_product(query, query + size, keys->floats[first + key] + key_column, 0.0);
    }
    const float peak = std::ranges::max(weights);
    float total = 0;
    for (float& weight : weights) total += weight = std::exp(weight - peak);
    std::fill_n(result, size, 0.F);
    for (int key = 0; key < count; ++key) {
      for (int at = 0; at < size; ++at)
        result[at] += weights[key] / total * values->floats[first + key][key_column + at];
    }
    step.shop.kernels.elementwise({result}, 1, size, kernels::Activation::none, {}, step.output.from(row, column));
  });
}

}  // namespace hearth::cpu
