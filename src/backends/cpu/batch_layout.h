#pragma once

#include <span>
#include <vector>

#include "backends/cpu/context.h"
#include "base/arithmetic.h"

namespace hearth::cpu {

/// Which sequence each row belongs to, for values of one stride.
class BatchLayout {
 public:
  /// Consecutive rows with one context.
  struct Run {
    Context* context;
    int first;
    int rows;
  };

  void assign(std::span<const graph::Sequence> sequences, int stride) {
    stride_ = stride;
    sequence_of_row_.clear();
    sequences_.clear();
    context_runs_.clear();
    for (const graph::Sequence& sequence : sequences) {
      auto* context = static_cast<Context*>(sequence.context);
      const int count = ceil_div(sequence.rows, stride);
      sequences_.push_back({context, size(), count});
      for (int row = 0; row < count; ++row) {
        if (context_runs_.empty() || context_runs_.back().context != context ||
            context_runs_.back().rows == kernels::kMaxLinearRows) {
          context_runs_.push_back({context, size(), 0});
        }
        ++context_runs_.back().rows;
        sequence_of_row_.push_back(static_cast<int>(sequences_.size()) - 1);
      }
    }
  }

  int stride() const { return stride_; }
  int size() const { return static_cast<int>(sequence_of_row_.size()); }
  int sequence_of(int row) const { return sequence_of_row_[row]; }
  std::span<const Run> sequences() const { return sequences_; }
  /// Rows that can read a context's cross cache in one matmul.
  std::span<const Run> context_runs() const { return context_runs_; }

 private:
  int stride_ = 1;
  std::vector<int> sequence_of_row_;
  std::vector<Run> sequences_;
  std::vector<Run> context_runs_;
};

}  // namespace hearth::cpu
