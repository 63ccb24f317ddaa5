#pragma once

#include "graph/graph.h"
#include "support/random_matrix.h"

namespace hearth::testing {

inline graph::WeightRef weight_of(const Matrix& matrix) {
  return std::make_shared<graph::Weight>(
      "weight", matrix.rows, matrix.columns,
      [matrix](int row, std::span<float> values) { std::copy_n(matrix[row], matrix.columns, values.begin()); });
}

}  // namespace hearth::testing
