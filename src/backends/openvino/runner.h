#pragma once

#include "backends/openvino/compiler.h"

namespace hearth::openvino {

std::unique_ptr<graph::Runner> create_runner(Compiler& compiler, int graph);

}  // namespace hearth::openvino
