#pragma once

#include <span>
#include <string_view>

#include "kernels/paged_kernels.h"

namespace hearth::kernels {

struct InstructionSet {
  std::string_view name;
  const Kernels& (*kernels)(Precision);
  const PagedKernels& (*paged_kernels)(Precision);
};

/// Those that are built in and that this processor has, best first.
std::span<const InstructionSet> supported_instruction_sets();

/// The one that HEARTH_ISA names, else the best. Naming one that this processor lacks is an OptionError.
const InstructionSet& chosen_instruction_set();

}  // namespace hearth::kernels
