#pragma once

#include <vector>

#include "graph/graph.h"

namespace hearth::graph {

/// The sizes of one run, or the fixed sizes that it is padded to. A size that the graph does not have is 0.
struct Extents {
  /// Before any stride.
  int rows = 0;
  /// The length of the cross-attention KV caches that the run reads.
  int cross_rows = 0;
  /// How much of the slot caches it reads.
  int cache_slots = 0;

  auto operator<=>(const Extents&) const = default;
};

/// Whether some row needs other rows of its sequence that no state holds, as in a convolution. If none does, a batch
/// may be cut between any two rows, and its pieces run in order.
bool needs_whole_sequences(const Graph& graph);

/// The few sizes at which a device that needs fixed shapes compiles a graph.
///
/// A graph that needs whole sequences gets about a sixth, a third and all of the longest sequence that it has room for.
/// Without such a limit its lengths double. Any other graph gets a step, a step of beams and a prefill.
class StaticShapes {
 public:
  explicit StaticShapes(const Graph& graph);

  /// Longer runs must go in pieces. A graph that needs whole sequences takes any length.
  int max_rows() const;
  /// The smallest fixed sizes that hold the run. The cross caches keep the length that their writer was padded to.
  Extents padded(const Extents& run) const;

 private:
  bool needs_whole_sequences_;
  std::vector<int> rows_;
  std::vector<int> cache_slots_;
};

}  // namespace hearth::graph
