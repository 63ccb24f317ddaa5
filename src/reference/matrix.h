#pragma once

#include <vector>

namespace hearth::reference {

struct Matrix {
  int rows = 0;
  int columns = 0;
  std::vector<float> values = std::vector<float>(static_cast<std::size_t>(rows) * columns);

  float* operator[](int row) { return &values[static_cast<std::size_t>(row) * columns]; }
  const float* operator[](int row) const { return &values[static_cast<std::size_t>(row) * columns]; }
};

template <typename Element>
Matrix tabulate(int rows, int columns, const Element& element) {
  Matrix result{rows, columns};
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) result[row][column] = static_cast<float>(element(row, column));
  }
  return result;
}

}  // namespace hearth::reference
