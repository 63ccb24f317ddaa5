#pragma once

#include <numbers>

#include "support/random_matrix.h"

// The definitions that the fast kernels are checked against.

namespace hearth::testing {

inline double dot(const float* a, const float* b, int count) {
  double sum = 0;
  for (int at = 0; at < count; ++at) sum += static_cast<double>(a[at]) * b[at];
  return sum;
}

/// `weights` has a row for each output.
inline Matrix plain_product(const Matrix& input, const Matrix& weights) {
  Matrix result{input.rows, weights.rows};
  for (int row = 0; row < input.rows; ++row) {
    for (int output = 0; output < weights.rows; ++output)
      result[row][output] = dot(input[row], weights[output], input.columns);
  }
  return result;
}

inline double plain_gelu(double x) { return 0.5 * x * (1 + std::erf(x / std::numbers::sqrt2)); }

/// Heads of 64. If `causal`, query i sees the keys up to i.
inline Matrix plain_attention(const Matrix& queries, const Matrix& keys, const Matrix& values, bool causal = false) {
  Matrix result{queries.rows, queries.columns};
  for (int row = 0; row < queries.rows; ++row) {
    for (int head = 0; head < queries.columns; head += 64) {
      std::vector<double> weights(causal ? row + 1 : keys.rows);
      for (int key = 0; key < std::ssize(weights); ++key)
        weights[key] = dot(queries[row] + head, keys[key] + head, 64) / 8;
      const double peak = std::ranges::max(weights);
      double total = 0;
      for (double& weight : weights) total += weight = std::exp(weight - peak);
      for (int column = head; column < head + 64; ++column) {
        double sum = 0;
        for (int key = 0; key < std::ssize(weights); ++key) sum += weights[key] * values[key][column];
        result[row][column] = sum / total;
      }
    }
  }
  return result;
}

}  // namespace hearth::testing
