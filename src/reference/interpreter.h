#pragma once

#include "graph/program.h"

namespace hearth::reference {

/// Runs any valid graph on any valid batch, as plainly as it can be done. The back ends are checked against it.
std::unique_ptr<graph::Program> interpreter_of(graph::Module module);

}  // namespace hearth::reference
