#include <cmath>

#include "backends/cpu/paged_attention.h"

namespace hearth::cpu {
namespace {

using kernels::KeyRange;
using kernels::kTile;

/// A row's keys are cut into parts for the threads to share. Merging those rounds, so their number follows from the
/// row's own length, and not from the threads or the batch.
constexpr int kMinPagesPerPart = 4;
constexpr int kMaxParts = 16;

int parts_of(KeyRange range) { return std::clamp((range.end - range.first) / kTile / kMinPagesPerPart, 1, kMaxParts); }

/// One part of a range, in whole pages. It is empty for a part that the range does not have.
KeyRange pages_share_of(KeyRange range, int part) {
  const int parts = parts_of(range);
  const int first_page = range.first / kTile;
  const int pages = ceil_div(range.end, kTile) - first_page;
  return {std::max(range.first, (first_page + ceil_div(pages * part, parts)) * kTile),
          std::min(range.end, (first_page + ceil_div(pages * (part + 1), parts)) * kTile)};
}

/// Weighs two results by their softmax denominators. Each holds all heads, and after them the log2 of those.
void merge_parts(const AttentionStep& step, const float* part, float* merged) {
  for (int head = 0; head < step.heads; ++head) {
    const float added = part[step.output.width + head];
    float& log_sum = merged[step.output.width + head];
    const float share = 1 / (1 + std::exp2(log_sum - added));
    for (int at = head * step.head_size; at < (head + 1) * step.head_size; ++at)
      merged[at] += share * (part[at] - merged[at]);
    log_sum = std::max(log_sum, added) - std::log2(std::max(share, 1 - share));
  }
}

}  // namespace

void paged_decode(const AttentionStep& step, std::span<const int> rows) {
  ExecutionContext& exec = step.exec;
  int parts = 1;
  for (const int row : rows) parts = std::max(parts, parts_of(step.visible_from(row)));
  const int size = step.head_size;
  const int width = step.output.width;
  const int stride = width + round_up(step.heads, kTile);
  exec.shared_scratch.reserve(sizeof(float) * rows.size() * parts * stride);
  const kernels::Rows results{exec.shared_scratch.data<float>(), stride};

  exec.pool.for_each(static_cast<int>(rows.size()) * parts * step.key_heads, [&](int task, int /*worker*/) {
    const int result = task / step.key_heads;
    const int row = rows[result / parts];
    const KeyRange visible = pages_share_of(step.visible_from(row), result % parts);
    if (visible.first >= visible.end) return;
    const int key_head = task % step.key_heads;
    const int end_head = (key_head + 1) * step.group_size;
    const PagedSequence sequence(step, step.output.layout->sequence_of(row));
    for (int head = key_head * step.group_size; head < end_head; head += kernels::kMaxRowHeads) {
      step.cache().paged->attend_row({.queries = {step.queries().floats[row] + head * size, size},
                                      .heads = std::min(kernels::kMaxRowHeads, end_head - head),
                                      .visible = visible,
                                      .scale = step.operation.scale,
                                      .cache = sequence.cache(key_head),
                                      .output = {results[result] + head * size, size},
                                      .log_sums = results[result] + width + head});
    }
  });

  for (int at = 0; at < std::ssize(rows); ++at) {
    float* merged = results[at * parts];
    for (int part = 1; part < parts; ++part) {
      const auto [first, end] = pages_share_of(step.visible_from(rows[at]), part);
      if (first < end) merge_parts(step, results[at * parts + part], merged);
    }
    exec.kernels.elementwise({merged}, 1, width, kernels::Activation::none, {}, step.output.from(rows[at]));
  }
}

}  // namespace hearth::cpu
