#pragma once

#include <memory>

#include "backends/cpu/weight_store.h"
#include "base/thread_pool.h"
#include "graph/program.h"
#include "kernels/kernels.h"

namespace hearth::cpu {

/// The runner refers to all of its arguments.
std::unique_ptr<graph::Runner> create_runner(const graph::Graph& graph, const graph::ContextShape& context_shape,
                                             const WeightStore& weights, const kernels::Kernels& kernels,
                                             ThreadPool& pool);

}  // namespace hearth::cpu
