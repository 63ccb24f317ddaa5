#pragma once

#include <span>

#include "graph/graph.h"

namespace hearth::graph {

// Passes are pure functions, and know no device.

/// Moves an activation, and then an addition, into the Linear before them where nothing else reads its value.
Graph fuse_linear_epilogues(const Graph& graph);

struct HeadIndex {
  int layer = 0;
  int head = 0;
};

/// Splits the cross-attention of the layers that `heads` names into scores, softmax and values, and appends an output
/// with each named head's scores, in the order given. `memory_rows` is the most that a context's memory holds.
Graph decompose_cross_attention(const Graph& graph, std::span<const HeadIndex> heads, int memory_rows);

}  // namespace hearth::graph
