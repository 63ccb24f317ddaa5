#include "speech/whisper/alignment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "speech/distribution.h"

namespace hearth::speech {
namespace {

void softmax(std::span<float> values) {
  const float peak = largest(values);
  float total = 0;
  for (float& value : values) total += value = std::exp(value - peak);
  for (float& value : values) value /= total;
}

/// Gives each column of one head a mean of 0 and a deviation of 1 over the rows.
void standardise_columns(AlignmentScores& scores, int head) {
  std::vector<double> means(scores.columns);
  std::vector<double> variances(scores.columns);
  const auto for_each_value = [&](const auto& visit) {
    for (int row = 0; row < scores.rows; ++row) {
      const std::span<float> values = scores.row(head, row);
      for (int column = 0; column < scores.columns; ++column) visit(values[column], means[column], variances[column]);
    }
  };
  const double share = 1.0 / scores.rows;
  for_each_value([&](float value, double& mean, double) { mean += value * share; });
  for_each_value(
      [&](float value, double mean, double& variance) { variance += (value - mean) * (value - mean) * share; });
  for_each_value([](float& value, double mean, double variance) {
    value = variance > 0 ? static_cast<float>((value - mean) / std::sqrt(variance)) : 0;
  });
}

}  // namespace

std::vector<float> median_filter(std::span<const float> values) {
  constexpr int kReach = 3;
  const int count = static_cast<int>(values.size());
  std::vector<float> medians(values.begin(), values.end());
  if (count <= kReach) return medians;
  std::vector<float> padded(count + 2 * kReach);
  for (int at = -kReach; at < count + kReach; ++at)
    padded[at + kReach] = values[at < count ? std::abs(at) : 2 * (count - 1) - at];
  for (int at = 0; at < count; ++at) {
    // Four passes of a bubble sort settle the median, with no branches, so the compiler vectorises across `at`.
    std::array<float, 2 * kReach + 1> window;
    for (int place = 0; place <= 2 * kReach; ++place) window[place] = padded[at + place];
    for (int end = 2 * kReach; end >= kReach; --end) {
      for (int place = 0; place < end; ++place) {
        const float low = std::min(window[place], window[place + 1]);
        window[place + 1] = std::max(window[place], window[place + 1]);
        window[place] = low;
      }
    }
    medians[at] = window[kReach];
  }
  return medians;
}

std::vector<int> cheapest_path_starts(std::span<const float> costs, int rows, int columns) {
  enum Move : std::uint8_t { kDiagonal, kFromAbove, kFromLeft };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<Move> moves(costs.size());
  std::vector<float> above(columns + 1, kInfinity);
  std::vector<float> totals(columns + 1);
  above[0] = 0;
  for (int row = 0; row < rows; ++row) {
    totals[0] = kInfinity;
    for (int column = 0; column < columns; ++column) {
      const std::array before = {above[column], above[column + 1], totals[column]};
      Move move = kFromLeft;
      if (before[0] < before[1] && before[0] < before[2]) move = kDiagonal;
      if (before[1] < before[0] && before[1] < before[2]) move = kFromAbove;
      moves[row * columns + column] = move;
      totals[column + 1] = costs[row * columns + column] + before[move];
    }
    std::swap(above, totals);
  }

  std::vector<int> starts(rows);
  for (int row = rows - 1, column = columns - 1; row >= 0 && column >= 0;) {
    starts[row] = column;
    const Move move = moves[row * columns + column];
    if (move != kFromLeft) --row;
    if (move != kFromAbove) --column;
  }
  return starts;
}

std::vector<int> align_rows(AlignmentScores scores, int first_row, int count) {
  if (scores.columns == 0) return std::vector<int>(count);
  std::vector<float> costs(static_cast<std::size_t>(count) * scores.columns);
  for (int head = 0; head < scores.heads; ++head) {
    for (int row = 0; row < scores.rows; ++row) softmax(scores.row(head, row));
    standardise_columns(scores, head);
    auto cost = costs.begin();
    for (int row = first_row; row < first_row + count; ++row) {
      for (const float weight : median_filter(scores.row(head, row)))
        *cost++ -= weight / static_cast<float>(scores.heads);
    }
  }
  return cheapest_path_starts(costs, count, scores.columns);
}

std::vector<int> align_characters(AlignmentScores scores, std::span<const int> lags) {
  if (scores.columns == 0) return std::vector<int>(scores.rows);
  std::vector<float> costs(static_cast<std::size_t>(scores.rows) * scores.columns);
  for (int head = 0; head < scores.heads; ++head) {
    // Each column is scaled to a norm of 1, so that every moment counts alike, however little attention it gets.
    std::vector<float> scales(scores.columns, 1e-18F);
    for (int row = 0; row < scores.rows; ++row) {
      const std::span<float> weights = scores.row(head, row);
      softmax(weights);
      for (int column = 0; column < scores.columns; ++column) scales[column] += weights[column] * weights[column];
    }
    for (float& scale : scales) scale = 1 / std::sqrt(scale);
    auto cost = costs.begin();
    for (int row = 0; row < scores.rows; ++row) {
      const std::span<const float> weights = scores.row(head, row);
      for (int column = 0; column < scores.columns; ++column) {
        const int attended = std::clamp(column + lags[head], 0, scores.columns - 1);
        *cost++ -= weights[attended] * scales[attended];
      }
    }
  }
  return cheapest_path_starts(costs, scores.rows, scores.columns);
}

}  // namespace hearth::speech
