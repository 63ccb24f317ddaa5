#pragma once

#include <algorithm>

#include "backends/cpu/attention_step.h"

namespace hearth::cpu {

static_assert(kernels::kTile == graph::kPageSize);

/// One sequence of a batch, as one layer's paged KV cache sees it.
class PagedSequence {
 public:
  PagedSequence(const AttentionStep& step, int index)
      : given(step.batch.sequences[index]), state_(step.cache()), run_(step.output.layout->sequences()[index]) {}

  /// The positions that this run adds are those from first() up to end().
  int first() const { return given.first_position(); }
  int end() const { return first() + given.rows; }
  int row_of(int position) const { return run_.first + position - first(); }
  int first_page() const { return first() / graph::kPageSize; }
  int new_pages() const { return ceil_div(end(), graph::kPageSize) - first_page(); }
  kernels::KeyRange new_positions_in(int page) const {
    return {std::max(first(), page * graph::kPageSize), std::min(end(), (page + 1) * graph::kPageSize)};
  }
  kernels::PagedHead cache(int key_head) const { return run_.context->paged_head(state_, key_head, given.pages); }

  const graph::Sequence& given;

 private:
  const PlacedState& state_;
  const BatchLayout::Run& run_;
};

/// Stores the new keys and values, and attends. Each sequence takes one of the next two ways, by its number of rows.
void attend_to_pages(const AttentionStep& step);

/// For many rows of one sequence: 64 queries at a time.
void paged_prefill(const AttentionStep& step, const PagedSequence& sequence);
/// For single rows of any sequences: each row's keys are shared among threads.
void paged_decode(const AttentionStep& step, std::span<const int> rows);

}  // namespace hearth::cpu
