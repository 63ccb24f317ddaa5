// Attention as it is defined. Models run paged, and this is what they are checked against.

#include <algorithm>
#include <cmath>
#include <limits>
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
    const BatchLayout::Run& sequence = step.output.layout->sequences()[(*step.output.layout)[row].sequence];
    const auto sees = [&](int key) {
      const bool in_window = window == 0 || key > row - window;
      const bool grouped =
          operation.groups != graph::GroupMask::causal && step.shop.groups[key].first == step.shop.groups[row].first;
      return grouped ? in_window || operation.groups == graph::GroupMask::bidirectional : in_window && key <= row;
    };

    const int first = sequence.first;
    const int count = sequence.rows;
    auto* result = step.shop.scratch<float>(worker, size + count);
    const std::span weights(result + size, count);
    const float* query = queries->floats[row] + column;
    for (int key = 0; key < count; ++key) {
      const float* channels = keys->floats[first + key] + key_column;
      weights[key] = sees(first + key) ? operation.heads.scale * std::inner_product(query, query + size, channels, 0.0)
                                       : -std::numeric_limits<float>::infinity();
    }
    const float peak = std::ranges::max(weights);
    float total = 0;
    for (float& weight : weights) total += weight = std::exp(weight - peak);
    std::fill_n(result, size, 0.F);
    for (int key = 0; key < count; ++key) {
      for (int at = 0; weights[key] > 0 && at < size; ++at)
        result[at] += weights[key] / total * values->floats[first + key][key_column + at];
    }
    step.shop.kernels.elementwise({result}, 1, size, kernels::Activation::none, {}, step.output.from(row, column));
  });
}

}  // namespace hearth::cpu
