#include "backends/cpu/xattention.h"

#include "backends/cpu/sparse_blocks.h"

namespace hearth::cpu {

using kernels::kTile;

XAttention::XAttention(const AttentionStep& step, const PagedSequence& sequence) : step_(step), sequence_(sequence) {
  const graph::SparsePrefill& sparse = sequence.given.sparse;
  const graph::Mask& mask = step.operation.mask;
  const kernels::KeyRange positions{round_up(std::max(sequence.first(), sparse.first), sparse.block_size),
                                    std::min(sequence.end(), sparse.end) / sparse.block_size * sparse.block_size};
  if (!mask.is_causal || mask.window > 0 || positions.first >= positions.end) return;

  ExecutionContext& exec = step.exec;
  const int groups = (positions.end - positions.first) / sparse.stride;
  positions_ = positions;
  runs_ = ceil_div(groups, kTile);
  blocks_ = positions.end / sparse.block_size;
  exec.shared_scratch.reserve(sizeof(float) * step.heads * runs_ * blocks_ * kTile);
  mass_ = exec.shared_scratch.data<float>();
  exec.pool.for_each(step.heads * runs_, [&](int task, int worker) {
    const int head = task / runs_;
    const int run = task % runs_;
    const int first = positions.first + run * kTile * sparse.stride;
    kernels::AttentionEstimate job{.queries = step.queries().floats.from(sequence.row_of(first), head * step.head_size),
                                   .first_group = first / sparse.stride,
                                   .groups = std::min(kTile, groups - run * kTile),
                                   .stride = sparse.stride,
                                   .block_size = sparse.block_size,
                                   .scale = step.operation.scale,
                                   .cache = sequence.cache(head / step.group_size),
                                   .mass = mass_of(head, run)};
    job.scratch = exec.scratch(worker, step.cache().paged->estimate_scratch_bytes(job));
    step.cache().paged->estimate(job);
  });
}

std::span<int> XAttention::kept_pages(int head, int page, float* mass, std::span<int> room) const {
  const graph::SparsePrefill& sparse = sequence_.given.sparse;
  const int pages_per_block = sparse.block_size / kTile;
  const int groups_per_block = sparse.block_size / sparse.stride;
  const int blocks = page / pages_per_block + 1;
  const int first_group = ((blocks - 1) * sparse.block_size - positions_.first) / sparse.stride;
  std::fill_n(mass, blocks, 0.F);
  for (int group = first_group; group < first_group + groups_per_block; ++group) {
    const kernels::Rows shares = mass_of(head, group / kTile);
    for (int block = 0; block < blocks; ++block) mass[block] += shares[block][group % kTile];
  }
  // The estimate is causal, so all blocks of an image that these queries touch are kept without asking it.
  const int forced =
      blocks - step_.group_of(sequence_.row_of((blocks - 1) * sparse.block_size)).first / sparse.block_size;
  const std::span<const int> kept =
      choose_blocks({mass, static_cast<std::size_t>(blocks)}, sparse.threshold, room, forced);
  // Blocks become pages from the back, since both lie at the start of the same room.
  const int count = static_cast<int>(room.size() - (blocks - kept.size()) * pages_per_block);
  for (int at = count - 1; at >= 0; --at) {
    const int block = std::min<int>(at / pages_per_block, kept.size() - 1);
    room[at] = at + (kept[block] - block) * pages_per_block;
  }
  return room.first(count);
}

}  // namespace hearth::cpu
