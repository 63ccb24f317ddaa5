#pragma once

#include <span>
#include <string_view>

#include "kernels/paged_kernels.h"

namespace hearth::kernels {

struct KernelSet {
  const Kernels* kernels = nullptr;
  const PagedKernels* paged = nullptr;
};

/// What a file in targets/ builds.
struct Target {
  KernelSet int8;
  /// Empty in a file that differs from another only in its integer products.
  KernelSet f32;
  /// Multiplies bytes in registers, as fast as the instructions allow, and returns the operations done. Without a dot
  /// product instruction the sums are never widened, which no real matmul can do.
  double (*multiply_at_peak)(int rounds) = nullptr;
};

struct InstructionSet : Target {
  std::string_view name;

  const Kernels& kernels(Precision precision) const { return *(precision == Precision::f32 ? f32 : int8).kernels; }
  const PagedKernels& paged_kernels(Precision precision) const {
    return *(precision == Precision::f32 ? f32 : int8).paged;
  }
};

/// Those that are built in and that this processor has, best first.
std::span<const InstructionSet> supported_instruction_sets();

/// The one that HEARTH_ISA names, else the best. Naming one that this processor lacks is an OptionError.
const InstructionSet& chosen_instruction_set();

}  // namespace hearth::kernels
