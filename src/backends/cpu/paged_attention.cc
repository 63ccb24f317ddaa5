#include "backends/cpu/paged_attention.h"

namespace hearth::cpu {
namespace {

/// A tile of queries costs about as much as this many rows do singly.
constexpr int kMaxSingleRows = 4;

void store_pages(const AttentionStep& step, const PagedSequence& sequence) {
  const auto store_head = [&](int task, int /*worker*/) {
    const auto [first, end] = sequence.new_positions_in(sequence.first_page() + task / step.key_heads);
    const int head = task % step.key_heads;
    const int row = sequence.row_of(first);
    step.cache().paged->store({step.keys().floats.from(row, head * step.head_size),
                               step.values().floats.from(row, head * step.head_size), end - first},
                              first, sequence.cache(head));
  };
  const int tasks = sequence.new_pages() * step.key_heads;
  if (sequence.given.rows > kMaxSingleRows) return step.exec.pool.for_each(tasks, store_head);
  for (int task = 0; task < tasks; ++task) store_head(task, 0);
}

}  // namespace

void attend_to_pages(const AttentionStep& step) {
  step.find_row_masks();
  std::vector<int>& single_rows = step.exec.row_list;
  single_rows.clear();
  for (int index = 0; index < std::ssize(step.batch.sequences); ++index) {
    const PagedSequence sequence(step, index);
    store_pages(step, sequence);
    if (sequence.given.rows > kMaxSingleRows) {
      paged_prefill(step, sequence);
    } else {
      for (int position = sequence.first(); position < sequence.end(); ++position)
        single_rows.push_back(sequence.row_of(position));
    }
  }
  if (!single_rows.empty()) paged_decode(step, single_rows);
}

}  // namespace hearth::cpu
