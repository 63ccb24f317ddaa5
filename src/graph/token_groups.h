#pragma once

#include <vector>

#include "graph/program.h"

namespace hearth::graph {

/// Positions in a sequence: from `first` up to, but without, `end`.
struct TokenGroup {
  int first = 0;
  int end = 0;
};

/// Sets each row's group, by the batch's token_type_ids. A row of type 0 is a group by itself. Ids of the wrong rank,
/// type, length or value are an std::invalid_argument.
void find_token_groups(const Batch& batch, std::vector<TokenGroup>& groups);

}  // namespace hearth::graph
