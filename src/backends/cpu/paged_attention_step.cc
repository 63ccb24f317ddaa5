// Paged attention, and how it is shared among threads. Each sequence is judged by itself: one with many new rows goes
// by tiles of queries, and the others row by row.

#include <algorithm>
#include <cmath>

#include "backends/cpu/sparse_blocks.h"
#include "backends/cpu/step.h"
#include "base/fail.h"

namespace hearth::cpu {
namespace {

using kernels::KeyRange;
using kernels::kTile;
static_assert(kTile == graph::kPageSize);

/// A tile of queries costs about as much as this many rows do singly.
constexpr int kMostSingleRows = 4;
/// A row's keys are shared among threads only where each gets this many pages.
constexpr int kLeastPagesPerPart = 2;

/// One layer's attention for one batch.
class Layer {
 public:
  Layer(const graph::PagedAttention& operation, const Step& step)
      : operation_(operation),
        step_(step),
        shop_(step.shop),
        layout_(*step.output.layout),
        size_(operation.heads.size),
        heads_(step.output.width / size_),
        key_heads_(step.inputs[1]->width / size_),
        group_(heads_ / key_heads_) {}

  void run() {
    shop_.row_list.clear();
    for (int index = 0; index < std::ssize(step_.batch.sequences); ++index) {
      const Sequence sequence{step_.batch.sequences[index], layout_.sequences()[index]};
      store(sequence);
      if (sequence.given.rows > kMostSingleRows) {
        attend_by_tiles(sequence);
      } else {
        for (int row = 0; row < sequence.given.rows; ++row) shop_.row_list.push_back(sequence.run.first + row);
      }
    }
    if (!shop_.row_list.empty()) attend_by_rows(shop_.row_list);
  }

 private:
  struct Sequence {
    const graph::Sequence& given;
    const BatchLayout::Run& run;

    int end() const { return given.past + given.rows; }
    int row_of(int position) const { return run.first + position - given.past; }
    int first_page() const { return given.past / kTile; }
    int new_pages() const { return ceil_div(end(), kTile) - first_page(); }
    KeyRange new_positions_in(int page) const {
      return {std::max(given.past, page * kTile), std::min(end(), (page + 1) * kTile)};
    }
  };

  /// The estimates of one sequence's sparse positions, in runs of 64 groups.
  struct Estimates {
    KeyRange positions;
    int runs = 0;
    int blocks = 0;
    float* mass = nullptr;

    kernels::Rows of(int head, int run) const { return {mass + (head * runs + run) * blocks * kTile, kTile}; }
  };

  kernels::PagedHead cache(const Sequence& sequence, int key_head) const {
    return sequence.run.context->paged_head(operation_.heads.layer, key_head, sequence.given.pages);
  }

  /// Without bidirectional groups, each row is one by itself.
  graph::TokenGroup group_of(int row) const {
    const int position = layout_[row].position;
    return operation_.groups == graph::GroupMask::causal ? graph::TokenGroup{position, position + 1}
                                                         : shop_.groups[row];
  }

  KeyRange visible_from(int row) const {
    const int first = operation_.window > 0 ? std::max(0, layout_[row].position - operation_.window + 1) : 0;
    const graph::TokenGroup group = group_of(row);
    return {operation_.groups == graph::GroupMask::bidirectional ? std::min(first, group.first) : first, group.end};
  }

  void store(const Sequence& sequence) {
    const std::span<const int> pages = sequence.given.pages;
    const auto in_pool = [&](int page) { return page >= 0 && page < shop_.context_shape.pages; };
    if (std::ssize(pages) * kTile < sequence.end() || !std::ranges::all_of(pages, in_pool)) {
      fail<std::out_of_range>("a sequence of {} positions lacks pages", sequence.end());
    }
    const auto store_head = [&](int task, int /*worker*/) {
      const auto [first, end] = sequence.new_positions_in(sequence.first_page() + task / key_heads_);
      const int head = task % key_heads_;
      const int row = sequence.row_of(first);
      shop_.paged.store({step_.inputs[1]->floats.from(row, head * size_),
                         step_.inputs[2]->floats.from(row, head * size_), end - first},
                        first, cache(sequence, head));
    };
    const int tasks = sequence.new_pages() * key_heads_;
    if (sequence.given.rows > kMostSingleRows) return shop_.pool.for_each(tasks, store_head);
    for (int task = 0; task < tasks; ++task) store_head(task, 0);
  }

  Estimates estimate(const Sequence& sequence) {
    const graph::SparsePrefill& sparse = sequence.given.sparse;
    const KeyRange positions{round_up(std::max(sequence.given.past, sparse.first), sparse.block_size),
                             std::min(sequence.end(), sparse.end) / sparse.block_size * sparse.block_size};
    if (operation_.window > 0 || positions.first >= positions.end) return {};

    const int groups = (positions.end - positions.first) / sparse.stride;
    Estimates estimates{positions, ceil_div(groups, kTile), positions.end / sparse.block_size};
    shop_.shared_scratch.reserve(sizeof(float) * heads_ * estimates.runs * estimates.blocks * kTile);
    estimates.mass = shop_.shared_scratch.data<float>();
    shop_.pool.for_each(heads_ * estimates.runs, [&](int task, int worker) {
      const int head = task / estimates.runs;
      const int run = task % estimates.runs;
      const int first = positions.first + run * kTile * sparse.stride;
      kernels::AttentionEstimate job{.queries = step_.inputs[0]->floats.from(sequence.row_of(first), head * size_),
                                     .first_group = first / sparse.stride,
                                     .groups = std::min(kTile, groups - run * kTile),
                                     .stride = sparse.stride,
                                     .block_size = sparse.block_size,
                                     .scale = operation_.heads.scale,
                                     .cache = cache(sequence, head / group_),
                                     .mass = estimates.of(head, run)};
      job.scratch = shop_.scratch(worker, shop_.paged.estimate_scratch_bytes(job));
      shop_.paged.estimate(job);
    });
    return estimates;
  }

  /// The pages that XAttention keeps for one page of queries. `mass` and `room` have a place for each page it sees.
  std::span<int> sparse_pages(const Sequence& sequence, const Estimates& estimates, int head, int page, float* mass,
                              std::span<int> room) const {
    const graph::SparsePrefill& sparse = sequence.given.sparse;
    const int pages_per_block = sparse.block_size / kTile;
    const int groups_per_block = sparse.block_size / sparse.stride;
    const int blocks = page / pages_per_block + 1;
    const int first_group = ((blocks - 1) * sparse.block_size - estimates.positions.first) / sparse.stride;
    std::fill_n(mass, blocks, 0.F);
    for (int group = first_group; group < first_group + groups_per_block; ++group) {
      const kernels::Rows shares = estimates.of(head, group / kTile);
      for (int block = 0; block < blocks; ++block) mass[block] += shares[block][group % kTile];
    }
    // The estimate is causal, so all blocks of a group that these queries touch are kept without asking it.
    const int forced = blocks - group_of(sequence.row_of((blocks - 1) * sparse.block_size)).first / sparse.block_size;
    const std::span<const int> kept =
        choose_blocks({mass, static_cast<std::size_t>(blocks)}, sparse.threshold, room, forced);
    // From the back, since the blocks lie at the start of the same room.
    const int count = static_cast<int>(room.size() - (blocks - kept.size()) * pages_per_block);
    for (int at = count - 1; at >= 0; --at) {
      const int block = std::min<int>(at / pages_per_block, kept.size() - 1);
      room[at] = at + (kept[block] - block) * pages_per_block;
    }
    return room.first(count);
  }

  void attend_by_tiles(const Sequence& sequence) {
    const Estimates estimates = estimate(sequence);
    const int new_pages = sequence.new_pages();
    shop_.pool.for_each(heads_ * new_pages, [&](int task, int worker) {
      // A head's keys stay in the processor's cache from task to task, and the longest tasks go first.
      const int head = task / new_pages;
      const int page = sequence.first_page() + new_pages - 1 - task % new_pages;
      const auto [first, end] = sequence.new_positions_in(page);
      const int row = sequence.row_of(first);
      std::array<KeyRange, kTile> ranges;
      const std::span visible = std::span(ranges).first(end - first);
      for (int at = 0; at < end - first; ++at) visible[at] = visible_from(row + at);

      const int first_seen = visible.front().first / kTile;
      const int seen = ceil_div(visible.back().end, kTile) - first_seen;
      auto* result = shop_.scratch<float>(worker, kTile * size_ + 2 * seen);
      float* mass = result + kTile * size_;
      std::span pages(reinterpret_cast<int*>(mass + seen), seen);
      if (first >= estimates.positions.first && first < estimates.positions.end) {
        pages = sparse_pages(sequence, estimates, head, page, mass, pages);
      } else {
        std::iota(pages.begin(), pages.end(), first_seen);
      }
      if (graph::PageReads* reads = sequence.given.reads) {
        reads->visible += seen;
        reads->read += std::ssize(pages);
      }

      shop_.paged.attend_tile({step_.inputs[0]->floats.from(row, head * size_),
                               visible,
                               operation_.heads.scale,
                               cache(sequence, head / group_),
                               pages,
                               {result, size_}});
      shop_.kernels.elementwise({result, size_}, end - first, size_, kernels::Activation::none, {},
                                step_.output.from(row, head * size_));
    });
  }

  /// One of `parts` shares of a range, in whole pages. It may be empty.
  static KeyRange share_of(KeyRange range, int part, int parts) {
    const int first_page = range.first / kTile;
    const int pages = ceil_div(range.end, kTile) - first_page;
    return {std::max(range.first, (first_page + ceil_div(pages * part, parts)) * kTile),
            std::min(range.end, (first_page + ceil_div(pages * (part + 1), parts)) * kTile)};
  }

  int parts_for(std::span<const int> rows) const {
    int longest = 0;
    for (const int row : rows) {
      const auto [first, end] = visible_from(row);
      longest = std::max(longest, end - first);
    }
    return std::clamp(longest / kTile / kLeastPagesPerPart, 1, shop_.pool.size());
  }

  /// Each part of each row gets a result for all heads, and after those their log sums.
  void attend_by_rows(std::span<const int> rows) {
    const int parts = parts_for(rows);
    const int width = step_.output.width;
    const int stride = width + round_up(heads_, kTile);
    shop_.shared_scratch.reserve(sizeof(float) * rows.size() * parts * stride);
    const kernels::Rows results{shop_.shared_scratch.data<float>(), stride};

    shop_.pool.for_each(static_cast<int>(rows.size()) * parts * key_heads_, [&](int task, int /*worker*/) {
      const int result = task / key_heads_;
      const int row = rows[result / parts];
      const int index = layout_[row].sequence;
      const KeyRange visible = share_of(visible_from(row), result % parts, parts);
      if (visible.first >= visible.end) return;
      const int key_head = task % key_heads_;
      for (int head = key_head * group_; head < (key_head + 1) * group_; head += kernels::kMaxRowHeads) {
        shop_.paged.attend_row({.queries = {step_.inputs[0]->floats[row] + head * size_, size_},
                                .heads = std::min(kernels::kMaxRowHeads, (key_head + 1) * group_ - head),
                                .visible = visible,
                                .scale = operation_.heads.scale,
                                .cache = cache({step_.batch.sequences[index], layout_.sequences()[index]}, key_head),
                                .output = {results[result] + head * size_, size_},
                                .log_sums = results[result] + width + head});
      }
    });

    for (int at = 0; at < std::ssize(rows); ++at) {
      float* merged = results[at * parts];
      for (int part = 1; part < parts; ++part) {
        const auto [first, end] = share_of(visible_from(rows[at]), part, parts);
        if (first < end) merge(results[at * parts + part], merged);
      }
      shop_.kernels.elementwise({merged}, 1, width, kernels::Activation::none, {}, step_.output.from(rows[at]));
    }
  }

  void merge(const float* part, float* merged) const {
    for (int head = 0; head < heads_; ++head) {
      const float added = part[step_.output.width + head];
      float& log_sum = merged[step_.output.width + head];
      const float share = 1 / (1 + std::exp2(log_sum - added));
      for (int at = head * size_; at < (head + 1) * size_; ++at) merged[at] += share * (part[at] - merged[at]);
      log_sum = std::max(log_sum, added) - std::log2(std::max(share, 1 - share));
    }
  }

  const graph::PagedAttention& operation_;
  const Step& step_;
  Workshop& shop_;
  const BatchLayout& layout_;
  int size_;
  int heads_;
  int key_heads_;
  int group_;
};

}  // namespace

void run(const graph::PagedAttention& operation, const Step& step) { Layer(operation, step).run(); }

}  // namespace hearth::cpu
