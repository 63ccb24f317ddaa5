#pragma once

#include <vector>

#include "graph/graph.h"

namespace hearth::cpu {

/// Where a node's value lies. It has the forms that its readers need: an operand for a matmul, floats for the rest.
struct Placement {
  static constexpr int kNone = -1;

  int float_buffer = kNone;
  int operand_buffer = kNone;
  /// The floats lie head after head, not row after row, so that attention reads each head in one run.
  bool by_head = false;
  /// The value has no buffer: the one node that reads it computes it, a few rows at a time. This is for a convolution
  /// that fans one channel out into many, whose value would be the largest in the graph by far.
  bool is_inlined = false;
};

struct BufferPlan {
  /// One for each node. Columns is a view of its input, and has none.
  std::vector<Placement> placements;
  int buffers = 0;
};

/// Values whose lives do not overlap share a buffer, and a Linear overwrites a residual that it is the last to read.
BufferPlan plan_buffers(const graph::Graph& graph);

}  // namespace hearth::cpu
