#pragma once

#include <memory>

#include "backends/cpu/step.h"

namespace hearth::cpu {

/// The graph, and all that the workshop refers to, must outlive the runner.
std::unique_ptr<graph::Runner> create_runner(const graph::Graph& graph, Workshop shop);

}  // namespace hearth::cpu
