#include "reference/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hearth::reference {
namespace {

/// The mean square of the difference in each row, over that of all the expected values.
std::vector<double> squared_row_errors(const Result& found, const Result& expected) {
  // Keeps a few values that happen to lie near 0 from magnifying the error.
  constexpr double kMinSize = 0.1;
  std::vector<double> errors(expected.values.rows);
  double size = 0;
  for (int row = 0; row < expected.values.rows; ++row) {
    const float* actual = found.values[row];
    const float* right = expected.values[row];
    int columns = expected.values.columns;
    double shift = 0;
    if (expected.is_cross_scores) {
      columns = static_cast<int>(std::find_if(right, right + columns, [](float x) { return std::isnan(x); }) - right);
      for (int at = 0; at < columns; ++at) shift += static_cast<double>(actual[at] - right[at]) / columns;
    }
    for (int at = 0; at < columns; ++at) {
      errors[row] += std::pow(actual[at] - shift - right[at], 2) / columns;
      size += std::pow(right[at], 2) / columns / expected.values.rows;
    }
  }
  for (double& error : errors)
    error = std::isfinite(error + size) ? error / std::max(size, kMinSize * kMinSize) : HUGE_VAL;
  return errors;
}

template <typename Combine>
WorstError worst_of(const std::vector<Result>& found, const std::vector<Result>& expected, const Combine& combine) {
  WorstError worst;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const std::vector<double> rows = squared_row_errors(found.at(index), expected[index]);
    const double error = rows.empty() ? 0 : std::sqrt(combine(rows));
    if (error > worst.error) worst = {error, expected[index].name};
  }
  return worst;
}

}  // namespace

WorstError worst_error(const std::vector<Result>& found, const std::vector<Result>& expected) {
  return worst_of(found, expected, [](const std::vector<double>& rows) {
    return std::reduce(rows.begin(), rows.end()) / static_cast<double>(rows.size());
  });
}

WorstError worst_row_error(const std::vector<Result>& found, const std::vector<Result>& expected) {
  return worst_of(found, expected, [](const std::vector<double>& rows) { return std::ranges::max(rows); });
}

}  // namespace hearth::reference
