#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "base/tensor.h"
#include "graph/operations.h"

// What one run of a graph is given.

namespace hearth::graph {

class Context;

/// XAttention's settings. It applies to causal layers without a window, and to the blocks of queries that lie wholly
/// within both [first, end) and the run's new rows. Blocks are counted from position 0.
struct SparsePrefill {
  float threshold = 1;
  /// A multiple of kPageSize, and of the stride.
  int block_size = kPageSize;
  int stride = 8;
  int first = 0;
  int end = 0;
};

/// Counts pages of keys, summed over layers, heads and pages of queries.
struct PageReads {
  std::atomic<std::int64_t> visible = 0;
  std::atomic<std::int64_t> read = 0;
};

/// Consecutive rows that belong together, and the states that they go on from.
struct Sequence {
  /// May be null for a graph without states.
  Context* context = nullptr;
  /// The rows that this run adds.
  int rows = 0;

  /// For slot caches: the slot of each position so far, the new rows' last. Beams share a prefix by naming the same
  /// slots, so reordering them copies nothing. No sequence may name a slot that another of the same run writes.
  std::span<const int> slots;

  // For paged caches: how many positions they hold already, and the pages for those and for the new rows.
  int past = 0;
  std::span<const int> pages;
  SparsePrefill sparse;
  /// If it is not null, the run adds to it.
  PageReads* reads = nullptr;

  /// The position of the first new row.
  int first_position() const { return slots.empty() ? past : static_cast<int>(slots.size()) - rows; }
};

/// The rows of one Input, for all sequences. Indices may also come as a tensor of any integer type, of rank 1 or 2.
struct Binding {
  std::string_view name;
  std::variant<std::span<const float>, std::span<const int>, const Tensor*> values;
};

struct Batch {
  /// Keep sequences with one context together: they then read its cross caches once.
  std::span<const Sequence> sequences;
  /// A binding without values leaves its input unbound.
  std::vector<Binding> inputs;
  /// Called between nodes, if set. It may wait, to let other work by, or throw to abandon the run.
  std::function<void()> checkpoint;
  /// See Logits.
  bool exact_logits = false;
};

}  // namespace hearth::graph
