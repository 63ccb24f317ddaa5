#include "kernels/instruction_set.h"

#include <map>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/fail.h"

// The first four would repeat a neighbour's code. The rest have vectors of no fixed size, or none at all.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/instruction_set.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/kernels-inl.h"

#if HWY_ONCE
namespace hearth::kernels {
namespace {

std::string_view name_of(std::int64_t target) {
  switch (target) {
    case HWY_AVX3_DL:
      return "avx512-vnni";
    case HWY_AVX3:
      return "avx512";
    case HWY_AVX2:
      return "avx2";
    case HWY_SSE4:
      return "sse4";
    case HWY_SSE2:
      return "sse2";
    default:
      return hwy::TargetName(target);
  }
}

}  // namespace

std::span<const InstructionSet> supported_instruction_sets() {
  static const auto supported = [] {
    std::map<std::int64_t, InstructionSet> built;
#define HEARTH_ADD_TARGET(target, space) \
  built[target] = {name_of(target), &space::kernels_for, &space::paged_kernels_for};
    HWY_VISIT_TARGETS(HEARTH_ADD_TARGET)
    std::vector<InstructionSet> sets;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) sets.push_back(built.at(target));
    return sets;
  }();
  return supported;
}

const InstructionSet& chosen_instruction_set() {
  const auto wanted = environment_variable("HEARTH_ISA");
  std::string names;
  for (const InstructionSet& set : supported_instruction_sets()) {
    if (!wanted || set.name == *wanted) return set;
    names += std::format("{}{}", names.empty() ? "" : ", ", set.name);
  }
  fail<OptionError>("HEARTH_ISA is '{}', but this processor offers only {}", wanted.value_or(""), names);
}

}  // namespace hearth::kernels
#endif
