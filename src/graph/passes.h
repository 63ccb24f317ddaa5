#pragma once

#include <span>

#include "graph/graph.h"

namespace hearth::graph {

// Passes are pure functions, and know no device.

/// Moves an activation, and then an addition, into the Linear before them where nothing else reads its value.
Graph fuse_linear_epilogues(const Graph& graph);

/// Gives each MaskedAttention a paged cache, so that a sequence can go on over many runs. Each layer's settings come
/// from its own node alone. A mask that is not known is an Error.
Graph sdpa_to_paged_attention(const Graph& graph);

struct HeadIndex {
  int layer = 0;
  int head = 0;
};

/// Splits the cross-attention of the layers that `heads` names into scores, softmax and values, and appends an output
/// with each named head's scores, in the order given. `memory_rows` is the most that a context's memory holds.
Graph decompose_cross_attention(const Graph& graph, std::span<const HeadIndex> heads, int memory_rows);

}  // namespace hearth::graph
