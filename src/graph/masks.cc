#include "graph/masks.h"

#include <algorithm>
#include <stdexcept>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace hearth::graph {
namespace {

PositionRange causally_visible(const Mask& mask, int position, PositionRange group) {
  const int first = mask.window > 0 ? std::max(0, position - mask.window + 1) : 0;
  return {mask.groups == Mask::Groups::bidirectional ? std::min(first, group.first) : first, group.end};
}

}  // namespace

void find_row_masks(const Mask& mask, std::span<const Sequence> sequences, int stride, bool has_cache,
                    std::span<const int> token_types, std::vector<RowMask>& rows) {
  for (std::size_t row = 0; row < token_types.size(); ++row) {
    if (token_types[row] != 0 && token_types[row] != 1)
      fail<std::invalid_argument>("token types may hold only 0 and 1, but have the value {} at {}", token_types[row],
                                  row);
  }
  const bool has_groups = !token_types.empty() && mask.groups != Mask::Groups::causal;
  rows.clear();
  for (const Sequence& sequence : sequences) {
    const int start = has_cache ? sequence.first_position() : 0;
    const int end = start + ceil_div(sequence.rows, stride);
    for (PositionRange group{start, start}; group.end < end;) {
      int size = 0;
      while (has_groups && group.end + size < end && token_types[rows.size() + size] == 1) ++size;
      group = {group.end, group.end + std::max(size, 1)};
      for (int position = group.first; position < group.end; ++position)
        rows.push_back({mask.is_causal ? causally_visible(mask, position, group) : PositionRange{0, end}, group});
    }
  }
}

}  // namespace hearth::graph
