#pragma once

#include <span>
#include <vector>

#include "backends/cpu/context.h"
#include "graph/program.h"

namespace hearth::cpu {

/// Which sequence each row belongs to, for values of one stride.
class BatchLayout {
 public:
  struct Row {
    int sequence;
    /// Counts the positions already in the cache.
    int position;
  };
  /// Consecutive rows with one context.
  struct Run {
    Context* context;
    int first;
    int rows;
    /// Of a whole sequence only.
    std::span<const float> log_counts;
  };

  void assign(std::span<const graph::Sequence> sequences, int stride) {
    rows_.clear();
    sequences_.clear();
    context_runs_.clear();
    for (const graph::Sequence& sequence : sequences) {
      auto* context = static_cast<Context*>(sequence.context);
      const int count = ceil_div(sequence.rows, stride);
      const int past = sequence.slots.empty() ? sequence.past : static_cast<int>(sequence.slots.size()) - count;
      sequences_.push_back({context, size(), count, sequence.log_counts});
      for (int row = 0; row < count; ++row) {
        if (context_runs_.empty() || context_runs_.back().context != context ||
            context_runs_.back().rows == kernels::kMaxLinearRows) {
          context_runs_.push_back({context, size(), 0});
        }
        ++context_runs_.back().rows;
        rows_.push_back({static_cast<int>(sequences_.size()) - 1, past + row});
      }
    }
  }

  int size() const { return static_cast<int>(rows_.size()); }
  const Row& operator[](int row) const { return rows_[row]; }
  std::span<const Run> sequences() const { return sequences_; }
  /// Rows that can read a context's memory in one product.
  std::span<const Run> context_runs() const { return context_runs_; }

 private:
  std::vector<Row> rows_;
  std::vector<Run> sequences_;
  std::vector<Run> context_runs_;
};

}  // namespace hearth::cpu
