#pragma once

#include <vector>

#include "graph/program.h"

namespace hearth::graph {

/// The sizes of one run, or the fixed sizes that a graph pads its runs to. 0 is for any size.
struct Extents {
  /// The batch's rows.
  int rows = 0;
  /// The rows that Remember stores, and cross-attention reads.
  int memory_rows = 0;
  /// How much of CausalAttention's cache is read.
  int cache_slots = 0;

  auto operator<=>(const Extents&) const = default;
  bool holds(const Extents& run) const {
    return run.rows <= rows && run.memory_rows <= memory_rows && run.cache_slots <= cache_slots;
  }
};

/// The fixed sizes at which a device that needs them compiles a graph, the cheapest first. An encoder gets a few
/// lengths. A decoder gets a step, a step of beams and a prefill, for each of those and for a few sizes of cache; a
/// longer prompt goes through the prefill in pieces. Operations are found by their role, so cross-attention may be
/// fused or decomposed. A graph that cannot be padded is an Error.
std::vector<Extents> make_static_shapes(const Graph& graph, const ContextShape& context);

}  // namespace hearth::graph
