#pragma once

#include <span>
#include <vector>

#include "graph/batch.h"
#include "graph/graph.h"

namespace hearth::graph {

/// Matches a batch with a graph's Inputs, fills in the defaults, and checks all that a kernel or a device would not
/// notice. Every back end starts a run with it. Once its buffers have grown, it allocates nothing.
class BoundInputs {
 public:
  /// The graph must outlive this.
  explicit BoundInputs(const Graph& graph);

  /// An input that is unknown, missing or of the wrong size is an std::invalid_argument. An index, a slot, a page or a
  /// length that the graph has no room for is an std::out_of_range. The batch must outlive the use of its values.
  void bind(const Batch& batch);

  /// How many rows a value of this shape has in the batch.
  int rows(const Shape& shape) const;
  std::span<const float> reals(Value input) const { return of(input).reals; }
  std::span<const int> indices(Value input) const { return of(input).indices; }

 private:
  struct Bound {
    Value node = kNone;
    std::span<const float> reals;
    std::span<const int> indices;
    /// Hold the values that the batch does not: defaults, and converted tensors.
    std::vector<float> own_reals;
    std::vector<int> own_indices;
  };

  const Bound& of(Value input) const { return *std::ranges::find(inputs_, input, &Bound::node); }
  void take(const Binding& binding, Bound& bound) const;
  void fill_default(Bound& bound) const;
  void check(const Node& node) const;
  void check_state(const State& state) const;
  void check_indices(Value input, int limit, std::string_view what) const;
  void check_lengths(int stride, int limit) const;

  const Graph& graph_;
  std::vector<Bound> inputs_;
  /// The nodes that limit what a batch may hold. Of the states that have one kind and capacity, only the first.
  std::vector<const Node*> limiting_;
  std::span<const Sequence> sequences_;
};

}  // namespace hearth::graph
