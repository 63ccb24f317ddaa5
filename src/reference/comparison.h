#pragma once

#include "reference/scenario.h"

namespace hearth::reference {

/// An error is the RMS of the difference over that of the expected output. A value that is not a number makes it
/// infinite.
struct WorstError {
  double error = 0;
  /// The name of the result.
  std::string where;
};

/// Over whole outputs.
WorstError worst_error(const std::vector<Result>& found, const std::vector<Result>& expected);
/// Over single rows, so that one wrong row among a thousand is not averaged away.
WorstError worst_row_error(const std::vector<Result>& found, const std::vector<Result>& expected);

}  // namespace hearth::reference
