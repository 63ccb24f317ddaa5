#pragma once

#include <memory>
#include <string>

#include "graph/program.h"
#include "hearth/model_options.h"

namespace hearth::cpu {

std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options);

/// The instruction set in use, as HEARTH_ISA spells it.
std::string instruction_set_name();

}  // namespace hearth::cpu
