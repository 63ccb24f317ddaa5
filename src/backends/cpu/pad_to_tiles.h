#pragma once

#include "graph/graph.h"

namespace hearth::cpu {

/// The kernels work on tiles of 64 columns. This pass gives a graph with the same inputs and outputs in which every
/// head, every band of a convolution and every Columns starts a tile, and only depthwise convolutions have groups.
///
/// It does so by padding the weights on either side with zeros, which costs nothing where the sizes are multiples of 64
/// already. A value that no weights produce or consume is rearranged by a matmul of its own.
graph::Graph pad_to_tiles(const graph::Graph& graph);

}  // namespace hearth::cpu
