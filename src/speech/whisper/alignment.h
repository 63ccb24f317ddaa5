#pragma once

#include <span>
#include <vector>

namespace hearth::speech {

/// The alignment heads' scores before softmax, as [head][row][column]. A row is a token, a column 20 ms.
struct AlignmentScores {
  int heads = 0;
  int rows = 0;
  int columns = 0;
  std::vector<float> values = std::vector<float>(static_cast<std::size_t>(heads) * rows * columns);

  std::span<float> row(int head, int index) {
    return std::span(values).subspan(static_cast<std::size_t>(head * rows + index) * columns, columns);
  }
};

/// The column at which each of `count` rows, from `first_row` on, begins.
std::vector<int> align_rows(AlignmentScores scores, int first_row, int count);

/// The same for all rows, which are characters. Each head's columns are first moved back by its lag.
std::vector<int> align_characters(AlignmentScores scores, std::span<const int> lags);

/// The median of 7 around each value, mirrored at the ends. Three values or fewer stay as they are.
std::vector<float> median_filter(std::span<const float> values);

/// Dynamic time warping: the first column of each row on the cheapest path through `costs`, which is [row][column].
std::vector<int> cheapest_path_starts(std::span<const float> costs, int rows, int columns);

}  // namespace hearth::speech
