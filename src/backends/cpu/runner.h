#pragma once

#include <memory>

#include "backends/cpu/step.h"

namespace hearth::cpu {

/// The graph must have been through pad_to_tiles(). It must outlive the runner, and so must the states' layout and all
/// that `exec` refers to.
std::unique_ptr<graph::Runner> create_runner(const graph::Graph& graph, const StateLayout& states,
                                             ExecutionContext exec);

}  // namespace hearth::cpu
