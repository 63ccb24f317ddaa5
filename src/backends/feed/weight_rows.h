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

}  // namespace hearth::feed
