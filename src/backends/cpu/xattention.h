#pragma once

#include "backends/cpu/paged_attention.h"

namespace hearth::cpu {

/// XAttention's estimate of where one sequence's queries attend, and the pages of keys that it therefore keeps. The
/// estimate lies in the step's shared scratch memory.
class XAttention {
 public:
  XAttention(const AttentionStep& step, const PagedSequence& sequence);

  bool is_sparse(int position) const { return position >= positions_.first && position < positions_.end; }
  /// The pages to read for one page of queries. `mass` and `room` have a place for each page that it sees.
  std::span<int> kept_pages(int head, int page, float* mass, std::span<int> room) const;

 private:
  /// For a run of 64 groups of queries: a row for each block of keys, with each group's share of attention.
  kernels::Rows mass_of(int head, int run) const {
    return {mass_ + (head * runs_ + run) * blocks_ * kernels::kTile, kernels::kTile};
  }

  const AttentionStep& step_;
  const PagedSequence& sequence_;
  kernels::KeyRange positions_;
  int runs_ = 0;
  int blocks_ = 0;
  float* mass_ = nullptr;
};

}  // namespace hearth::cpu
