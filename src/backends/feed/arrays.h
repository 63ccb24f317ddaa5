#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace hearth::feed {

/// Added to a score, it hides the key. It is finite in f16, and so is the sum of two.
constexpr float kHidden = -30000;

/// A matrix that the host works out for a node in each run. Indices are one row.
struct Array {
  enum class Kind {
    /// Of an Input within sequences: its rows or indices. Padding is zeros.
    input,
    /// Of GatherRows: the distinct rows that it takes from this piece of the batch, and at least one.
    selected,
    /// Of ScatterRows, which gives x * kept + replacements. `kept` has one column.
    kept,
    replacements,
    /// Of a Convolution: one column, with 1 for each row of its input and 0 for padding.
    real_rows,
    /// Of an Lstm: two rows, the hidden and the cell state.
    recurrent,
    /// Of StoreCrossCache or an Attention without a cache: one row, with kHidden for padding and else 0.
    padding_mask,
    /// Of a causal Attention without a cache: for each query, 0 for the keys that it sees and else kHidden.
    causal_mask,
    /// Of an Attention with a slot cache: the same, with a column for each slot.
    slot_mask,
    /// The same before the new keys are stored: they have columns of their own, after those of the slots.
    past_mask,
    /// Of an Attention with a slot cache: the slot of each new row.
    slots,
    /// Of an Attention with relative positions over n rows: the position keys for j - i from -n to n - 1.
    distances,
  };

  Kind kind;
  graph::Value node;

  /// Arrays of one name hold the same values, so the layers of a model share them.
  std::string name(const graph::Graph& graph) const;
  bool holds_indices(const graph::Graph& graph) const;
};

/// Every array that a lowering of the graph may ask for.
std::vector<Array> arrays_of(const graph::Graph& graph);

/// An array's values in one run. One of the two vectors is empty.
struct Values {
  int columns = 0;
  std::vector<float> reals;
  std::vector<int> indices;

  int rows() const { return static_cast<int>(reals.size() + indices.size()) / columns; }
};

}  // namespace hearth::feed
