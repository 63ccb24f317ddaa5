#include <numeric>

#include "backends/cpu/paged_attention.h"
#include "backends/cpu/xattention.h"

namespace hearth::cpu {

using kernels::kTile;

void paged_prefill(const AttentionStep& step, const PagedSequence& sequence) {
  ExecutionContext& exec = step.exec;
  const XAttention sparse(step, sequence);
  const int size = step.head_size;
  const int new_pages = sequence.new_pages();
  exec.pool.for_each(step.heads * new_pages, [&](int task, int worker) {
    // A head's keys stay in the processor's cache from task to task, and the longest tasks go first.
    const int head = task / new_pages;
    const int page = sequence.first_page() + new_pages - 1 - task % new_pages;
    const auto [first, end] = sequence.new_positions_in(page);
    const int row = sequence.row_of(first);
    std::array<kernels::KeyRange, kTile> ranges;
    const std::span visible = std::span(ranges).first(end - first);
    for (int at = 0; at < end - first; ++at) visible[at] = step.visible_from(row + at);

    const int first_seen = visible.front().first / kTile;
    const int seen = ceil_div(visible.back().end, kTile) - first_seen;
    auto* result = exec.scratch<float>(worker, kTile * size + 2 * seen);
    float* mass = result + kTile * size;
    std::span pages(reinterpret_cast<int*>(mass + seen), seen);
    if (sparse.is_sparse(first)) {
      pages = sparse.kept_pages(head, page, mass, pages);
    } else {
      std::iota(pages.begin(), pages.end(), first_seen);
    }
    if (graph::PageReads* reads = sequence.given.reads) {
      reads->visible += seen;
      reads->read += std::ssize(pages);
    }

    step.cache().paged->attend_tile({.queries = step.queries().floats.from(row, head * size),
                                     .visible = visible,
                                     .scale = step.operation.scale,
                                     .cache = sequence.cache(head / step.group_size),
                                     .pages = pages,
                                     .output = {result, size}});
    exec.kernels.elementwise({result, size}, end - first, size, kernels::Activation::none, {},
                             step.output.from(row, head * size));
  });
}

}  // namespace hearth::cpu
