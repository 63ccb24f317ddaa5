#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "base/tensor.h"
#include "graph/graph.h"

// What a back end implements: it turns a Module into a Program.

namespace hearth::graph {

struct ContextShape {
  int layers = 0;
  int heads = 0;
  /// The most rows that Remember stores.
  int memory_rows = 0;
  /// Places for a token in CausalAttention's cache.
  int cache_slots = 0;
  /// PagedAttention's pool, which all sequences of the context share. `heads` counts the heads of keys.
  int pages = 0;
  int head_size = kHeadSize;
  bool float_pages = false;
};

/// Graphs that share their weights and contexts.
struct Module {
  std::vector<Graph> graphs;
  ContextShape context;
  /// The files that the weights come from. A back end may cache what it derives for as long as they stay the same.
  std::vector<std::filesystem::path> sources;
  /// A few channels are far larger than the rest, so a back end that rounds should spend some time on evening them out.
  bool has_outliers = false;
};

/// What attention keeps on the device between runs: the memory of one input, and a cache of tokens. It can be reused
/// for another input without clearing.
class Context {
 public:
  virtual ~Context() = default;
  /// Within PagedAttention's pool, and between runs.
  virtual void copy_page(int /*from*/, int /*to*/) { throw std::logic_error("this device has no pages"); }
};

/// XAttention. It applies to layers without a window, and to the blocks of queries that lie wholly within both
/// [first, end) and the run's new rows. Blocks are counted from position 0.
struct SparsePrefill {
  float threshold = 1;
  /// A multiple of kPageSize, and of the stride.
  int block_size = kPageSize;
  int stride = 8;
  int first = 0;
  int end = 0;
};

/// Pages of keys, summed over layers, heads and pages of queries.
struct PageReads {
  std::atomic<std::int64_t> visible = 0;
  std::atomic<std::int64_t> read = 0;
};

struct Sequence {
  Context* context = nullptr;
  /// Rows that this run adds.
  int rows = 0;
  /// The cache slot of each position so far, the new rows' last. Beams share a prefix by naming the same slots, so
  /// reordering them copies nothing. Empty for a graph without a cache.
  std::span<const int> slots;

  // A sequence may leave rows out and let others stand for them. Both of these then have an entry for each row that
  // reaches attention: its place in AddPositions' table, and the log of how many rows it counts as when attended to.
  std::span<const int> positions;
  std::span<const float> log_counts;
  /// Whole rows, for Substitute.
  std::span<const float> substitutes;

  // For PagedAttention: the positions that are in the cache already, and the pages for those and the new rows.
  int past = 0;
  std::span<const int> pages;
  SparsePrefill sparse;
  /// Optional, and added to.
  PageReads* reads = nullptr;
};

struct Batch {
  /// Keep those with one context together: they then read its memory once.
  std::span<const Sequence> sequences;
  std::span<const float> features;
  std::span<const int> tokens;
  /// Empty, or one for each row: null, or what Embed gives in place of the token's row.
  std::span<const float* const> embeddings;
  /// Optional: integers of rank 1 or 2, one for each row. A run of 1s within a sequence is a group (see GroupMask), and
  /// must lie wholly in one batch.
  const Tensor* token_type_ids = nullptr;
  std::span<const int> selected_rows;
  /// An Lstm's hidden state and then its cell state.
  std::span<float> recurrent_state;
  /// Called between nodes, if set. It may wait, to let other work by, or throw to abandon the run.
  std::function<void()> checkpoint;
  bool exact_logits = false;
};

/// A value on the host. It lasts until its runner's next run, and the caller may change it.
struct Output {
  float* data = nullptr;
  std::ptrdiff_t stride = 0;
  int width = 0;

  std::span<float> row(int index) const { return {data + index * stride, static_cast<std::size_t>(width)}; }
};

/// One graph with working memory of its own, for one thread at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual std::span<const Output> run(const Batch& batch) = 0;
};

/// A module loaded on a device. It must outlive its runners.
class Program {
 public:
  virtual ~Program() = default;
  virtual std::unique_ptr<Runner> create_runner(int graph) const = 0;
  virtual std::unique_ptr<Context> create_context() const = 0;
};

}  // namespace hearth::graph
