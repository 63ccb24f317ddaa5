#include <cmath>

#include "backends/cpu/paged_attention.h"

namespace hearth::cpu {
namespace {

using kernels::KeyRange;
using kernels::kTile;

/// A row's keys are shared among threads only where each gets this many pages.
constexpr int kMinPagesPerPart = 2;

/// One of `parts` shares of a range, in whole pages. It may be empty.
KeyRange pages_share_of(KeyRange range, int part, int parts) {
  const int first_page = range.first / kTile;
  const int pages = ceil_div(range.end, kTile) - first_page;
  return {std::max(range.first, (first_page + ceil_div(pages * part, parts)) * kTile),
          std::min(range.end, (first_page + ceil_div(pages * (part + 1), parts)) * kTile)};
}

int parts_for(const AttentionStep& step, std::span<const int> rows) {
  int longest = 0;
  for (const int row : rows) {
    const auto [first, end] = step.visible_from(row);
    longest = std::max(longest, end - first);
  }
  return std::clamp(longest / kTile / kMinPagesPerPart, 1, step.exec.pool.size());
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
  const int parts = parts_for(step, rows);
  const int size = step.head_size;
  const int width = step.output.width;
  const int stride = width + round_up(step.heads, kTile);
  exec.shared_scratch.reserve(sizeof(float) * rows.size() * parts * stride);
  const kernels::Rows results{exec.shared_scratch.data<float>(), stride};

  exec.pool.for_each(static_cast<int>(rows.size()) * parts * step.key_heads, [&](int task, int /*worker*/) {
    const int result = task / step.key_heads;
    const int row = rows[result / parts];
    const KeyRange visible = pages_share_of(step.visible_from(row), result % parts, parts);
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
      const auto [first, end] = pages_share_of(step.visible_from(rows[at]), part, parts);
      if (first < end) merge_parts(step, results[at * parts + part], merged);
    }
    exec.kernels.elementwise({merged}, 1, width, kernels::Activation::none, {}, step.output.from(rows[at]));
  }
}

}  // namespace hearth::cpu
