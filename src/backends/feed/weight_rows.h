#pragma once

#include <algorithm>
#include <vector>

#include "base/arithmetic.h"
#include "base/thread_pool.h"
#include "graph/graph.h"

namespace hearth::feed {

/// Calls `store(row, values)` for each row of the weight, on the pool's threads.
template <typename Store>
void for_each_row(const graph::Weight& weight, ThreadPool& pool, const Store& store) {
  constexpr int kRowsPerTask = 64;
  pool.for_each(ceil_div(weight.rows, kRowsPerTask), [&](int task, int /*worker*/) {
    std::vector<float> values(weight.columns);
    for (int row = task * kRowsPerTask; row < std::min(weight.rows, (task + 1) * kRowsPerTask); ++row) {
      weight.read_row(row, values);
      store(static_cast<std::size_t>(row), std::span<const float>(values));
    }
  });
}

/// Reads the weight once, and keeps its values. Position keys need this to have a row for each distance.
inline graph::WeightRef transposed(const graph::Weight& weight, ThreadPool& pool) {
  const std::size_t rows = weight.rows;
  const auto all = std::make_shared<std::vector<float>>(rows * weight.columns);
  for_each_row(weight, pool, [&](std::size_t row, std::span<const float> values) {
    for (std::size_t column = 0; column < values.size(); ++column) (*all)[column * rows + row] = values[column];
  });
  return std::make_shared<graph::Weight>(
      weight.name, weight.columns, weight.rows,
      [=](int row, std::span<float> values) { std::copy_n(&(*all)[row * rows], rows, values.begin()); });
}

}  // namespace hearth::feed
