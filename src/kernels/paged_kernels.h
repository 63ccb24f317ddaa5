#pragma once

#include <span>

#include "kernels/kernels.h"

namespace hearth::kernels {

/// Query heads that one call of PagedKernels::attend_row takes.
constexpr int kMaxRowHeads = 4;

/// One head's keys and values for one sequence. A page holds 64 positions.
struct PagedHead {
  /// This head's part of the pool's first page.
  std::byte* pool = nullptr;
  std::size_t page_stride = 0;
  /// The place in the pool of each of the sequence's pages.
  std::span<const int> table;
  int tiles = 1;

  std::byte* page(int index) const { return pool + table[index] * page_stride; }
};

/// Up to 64 queries of one head.
struct TileAttention {
  ConstRows queries;
  std::span<const KeyRange> visible;
  float scale = 0;
  PagedHead cache;
  /// The sequence's pages that are read. The others cost nothing.
  std::span<const int> pages;
  Rows output;
};

/// One position's queries, for several heads that share their keys and values.
struct RowAttention {
  /// A row for each head, as in the output.
  ConstRows queries;
  int heads = 0;
  KeyRange visible;
  float scale = 0;
  PagedHead cache;
  Rows output;
  /// For each head, log2 of softmax's denominator, with which the results for several ranges can be merged.
  float* log_sums = nullptr;
};

/// XAttention's estimate, for up to 64 groups of `stride` queries of one head.
struct AttentionEstimate {
  ConstRows queries;
  int first_group = 0;
  int groups = 0;
  int stride = 0;
  int block_size = 0;
  float scale = 0;
  PagedHead cache;
  /// Of estimate_scratch_bytes(), aligned to 64.
  std::byte* scratch = nullptr;
  /// A row for each block of keys up to the last query's: each group's share of attention that goes there.
  Rows mass;
};

/// Attention to a paged cache of one precision, built for one instruction set. Each call runs on the calling thread.
/// What is stored for a position depends on that position alone, so not on how a prompt was cut into chunks.
class PagedKernels {
 public:
  /// For one head.
  virtual std::size_t page_bytes(int tiles) const = 0;
  /// The positions lie in one page.
  virtual void store(const Head& added, int first_position, const PagedHead& cache) const = 0;

  virtual void attend_tile(const TileAttention& job) const = 0;
  virtual void attend_row(const RowAttention& job) const = 0;

  virtual std::size_t estimate_scratch_bytes(const AttentionEstimate& job) const = 0;
  virtual void estimate(const AttentionEstimate& job) const = 0;

 protected:
  ~PagedKernels() = default;
};

}  // namespace hearth::kernels
