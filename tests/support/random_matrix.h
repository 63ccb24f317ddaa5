#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace hearth::testing {

struct Matrix {
  int rows = 0;
  int columns = 0;
  std::vector<float> values = std::vector<float>(static_cast<std::size_t>(rows) * columns);

  float* operator[](int row) { return &values[static_cast<std::size_t>(row) * columns]; }
  const float* operator[](int row) const { return &values[static_cast<std::size_t>(row) * columns]; }
};

inline Matrix random_matrix(int rows, int columns, std::mt19937& random, float deviation = 1, float mean = 0) {
  Matrix matrix{rows, columns};
  std::normal_distribution<float> normal(mean, deviation);
  std::ranges::generate(matrix.values, [&] { return normal(random); });
  return matrix;
}

/// The length of the difference over the length of `expected`. Infinite if anything is not a number.
inline double relative_error(const Matrix& actual, const Matrix& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t at = 0; at < expected.values.size(); ++at) {
    error += std::pow(actual.values.at(at) - expected.values[at], 2);
    size += std::pow(expected.values[at], 2);
  }
  return std::isnan(error) ? INFINITY : std::sqrt(error / size);
}

}  // namespace hearth::testing
