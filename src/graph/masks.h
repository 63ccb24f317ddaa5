#pragma once

#include <span>
#include <vector>

#include "graph/batch.h"

namespace hearth::graph {

/// Positions in a sequence: from `first` up to, but without, `end`.
struct PositionRange {
  int first = 0;
  int end = 0;
};

/// What a mask means for one row.
struct RowMask {
  PositionRange visible;
  /// The row's bidirectional group, or else the row by itself.
  PositionRange group;
};

/// Works out the mask of every row of a batch. `token_types` may be empty; a value other than 0 or 1 is an
/// std::invalid_argument. With `has_cache`, positions count the rows of earlier runs, and else they start at 0.
void find_row_masks(const Mask& mask, std::span<const Sequence> sequences, int stride, bool has_cache,
                    std::span<const int> token_types, std::vector<RowMask>& rows);

}  // namespace hearth::graph
