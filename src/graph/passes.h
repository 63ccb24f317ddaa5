#pragma once

#include <span>
#include <string>

#include "graph/graph.h"

namespace hearth::graph {

// Passes are pure functions, and know no device.

/// Moves an activation into the Linear or Convolution before it, and then an addition into a Linear, where nothing else
/// reads the value in between.
Graph fuse_epilogues(const Graph& graph);

/// Gives each causal Attention without a cache a paged KV cache of its own, so that a sequence can go on over many
/// runs. With `is_exact` the caches hold f32.
Graph sdpa_to_paged_attention(const Graph& graph, int pages, bool is_exact);

/// Keeps only the outputs from `first` on, and the nodes that they need.
Graph prune_to_outputs(const Graph& graph, std::size_t first);

/// One head of the cross-attention that reads the cache of this name.
struct CrossHead {
  std::string cache;
  int head = 0;
};

/// Takes the scores of some heads out of cross-attention, where they would exist only inside a fused kernel, and
/// appends them to the outputs in the order given.
Graph decompose_cross_attention(const Graph& graph, std::span<const CrossHead> heads);

}  // namespace hearth::graph
