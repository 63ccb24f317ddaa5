#pragma once

#include <functional>
#include <numeric>
#include <set>

#include "support/plain_math.h"

// The definitions of masked attention and of XAttention, for one head.

namespace hearth::testing {

inline Matrix columns_of(const Matrix& matrix, int first, int count) {
  Matrix part{matrix.rows, count};
  for (int row = 0; row < matrix.rows; ++row) std::copy_n(matrix[row] + first, count, part[row]);
  return part;
}

inline std::vector<double> plain_softmax(std::vector<double> scores) {
  const double peak = std::ranges::max(scores);
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - peak);
  for (double& score : scores) score /= total;
  return scores;
}

struct PlainHead {
  Matrix queries;
  Matrix keys;
  Matrix values;
  double scale = 1;

  Matrix attend(const std::function<bool(int query, int key)>& sees) const {
    Matrix result{queries.rows, values.columns};
    for (int query = 0; query < queries.rows; ++query) {
      std::vector<double> scores(keys.rows, -INFINITY);
      for (int key = 0; key < keys.rows; ++key) {
        if (sees(query, key)) scores[key] = scale * dot(queries[query], keys[key], keys.columns);
      }
      const std::vector<double> weights = plain_softmax(scores);
      for (int key = 0; key < keys.rows; ++key) {
        for (int at = 0; weights[key] > 0 && at < values.columns; ++at)
          result[query][at] += weights[key] * values[key][at];
      }
    }
    return result;
  }

  /// One group of queries' estimated attention to each block of keys.
  std::vector<double> group_mass(int group, int block_size, int stride) const {
    std::vector<double> cells(group + 1);
    for (int column = 0; column <= group; ++column) {
      for (int t = 0; t < stride; ++t) {
        cells[column] +=
            scale / stride * dot(queries[group * stride + stride - 1 - t], keys[column * stride + t], keys.columns);
      }
    }
    cells = plain_softmax(cells);
    std::vector<double> mass(group * stride / block_size + 1);
    for (int column = 0; column <= group; ++column) mass[column * stride / block_size] += cells[column];
    return mass;
  }

  std::set<int> kept_blocks(int block, int block_size, int stride, double threshold) const {
    const int groups = block_size / stride;
    std::vector<double> mass(block + 1);
    for (int group = block * groups; group < (block + 1) * groups; ++group) {
      std::ranges::transform(mass, group_mass(group, block_size, stride), mass.begin(), std::plus());
    }
    std::set<int> kept = {0, block};
    const auto kept_mass = [&] {
      return std::accumulate(kept.begin(), kept.end(), 0.0, [&](double sum, int each) { return sum + mass[each]; });
    };
    while (std::ssize(kept) <= block && kept_mass() < threshold * groups) {
      int heaviest = -1;
      for (int each = 1; each < block; ++each) {
        if (!kept.contains(each) && (heaviest < 0 || mass[each] > mass[heaviest])) heaviest = each;
      }
      kept.insert(heaviest);
    }
    return kept;
  }
};

}  // namespace hearth::testing
