#pragma once

#include "backends/cpu/step.h"

namespace hearth::cpu {

/// Shares out a matmul of any number of rows, with the same result for any number of threads. With several `bands`, it
/// is repeated for each: their inputs lie side by side, and so do their outputs.
void share_matmul(ExecutionContext& exec, const kernels::Linear& whole, int bands = 1);

/// The part of a matmul that gives these rows and output tiles, each as the first and their number.
kernels::Linear part_of(kernels::Linear job, const kernels::Kernels& kernels, std::pair<int, int> rows,
                        std::pair<int, int> tiles);

}  // namespace hearth::cpu
