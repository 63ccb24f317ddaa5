#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/program.h"
#include "hearth/model_options.h"

namespace hearth::cpu {

/// `instruction_set` is one of instruction_set_names(), or empty for the one in use.
std::unique_ptr<graph::Program> load(graph::Module module, const ModelOptions& options,
                                     std::string_view instruction_set = {});

/// The instruction set in use, as HEARTH_ISA spells it.
std::string instruction_set_name();
/// All that this processor has, best first.
std::vector<std::string> instruction_set_names();

}  // namespace hearth::cpu
