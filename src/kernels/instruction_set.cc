#include "kernels/instruction_set.h"

#include <string>
#include <vector>

#ifdef __aarch64__
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include "base/environment.h"
#include "base/fail.h"

namespace hearth::kernels {

// clang-format off
namespace sse2 { Target target(); }
namespace sse4 { Target target(); }
namespace avx2 { Target target(); }
namespace avx_vnni { Target target(); }
namespace avx_vnni_evex { Target target(); }
namespace avx512 { Target target(); }
namespace avx512_vnni { Target target(); }
namespace neon { Target target(); }
namespace neon_dot { Target target(); }
namespace neon_i8mm { Target target(); }
// clang-format on

namespace {

Target with_f32_of(const Target& plain, Target target) {
  target.f32 = plain.f32;
  return target;
}

#if defined(__x86_64__)

std::vector<InstructionSet> find_instruction_sets() {
  const bool has_avx2 = __builtin_cpu_supports("x86-64-v3");
  const bool has_avx512 = __builtin_cpu_supports("x86-64-v4");
  const bool has_evex_vnni = has_avx512 && __builtin_cpu_supports("avx512vnni");
  // Highway's target with VNNI also uses the other instructions that came with Ice Lake.
  const bool is_like_ice_lake = __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                                __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("avx512vpopcntdq") &&
                                __builtin_cpu_supports("gfni");
  std::vector<InstructionSet> sets;
  if (has_evex_vnni && is_like_ice_lake)
    sets.push_back({with_f32_of(avx512::target(), avx512_vnni::target()), "avx512-vnni"});
  if (has_avx512) sets.push_back({avx512::target(), "avx512"});
  if (has_avx2 && __builtin_cpu_supports("avxvnni")) {
    sets.push_back({with_f32_of(avx2::target(), avx_vnni::target()), "avx-vnni"});
  } else if (has_evex_vnni) {
    sets.push_back({with_f32_of(avx2::target(), avx_vnni_evex::target()), "avx-vnni"});
  }
  if (has_avx2) sets.push_back({avx2::target(), "avx2"});
  if (__builtin_cpu_supports("x86-64-v2")) sets.push_back({sse4::target(), "sse4"});
  sets.push_back({sse2::target(), "sse2"});
  // A lean build has empty targets for the sets that it leaves out.
  std::erase_if(sets, [](const InstructionSet& set) { return !set.int8.kernels || !set.f32.kernels; });
  if (sets.empty()) fail("this program was built for another processor: delete build/default, and run ./run again");
  return sets;
}

#elif defined(__aarch64__)

std::vector<InstructionSet> find_instruction_sets() {
  const bool has_dot = (::getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  const bool has_i8mm = (::getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0;
  std::vector<InstructionSet> sets;
  if (has_dot && has_i8mm) sets.push_back({with_f32_of(neon::target(), neon_i8mm::target()), "neon-i8mm"});
  if (has_dot) sets.push_back({with_f32_of(neon::target(), neon_dot::target()), "neon-dot"});
  sets.push_back({neon::target(), "neon"});
  return sets;
}

#else
#error "Hearth has kernels for x86-64 and aarch64"
#endif

}  // namespace

std::span<const InstructionSet> supported_instruction_sets() {
  static const std::vector<InstructionSet> supported = find_instruction_sets();
  return supported;
}

const InstructionSet& chosen_instruction_set() {
  const auto wanted = environment_variable("HEARTH_ISA");
  std::string names;
  for (const InstructionSet& set : supported_instruction_sets()) {
    if (!wanted || set.name == *wanted) return set;
    names += std::format("{}{}", names.empty() ? "" : ", ", set.name);
  }
  fail<OptionError>("HEARTH_ISA is '{}', but this build, on this processor, offers only {}", wanted.value_or(""),
                    names);
}

}  // namespace hearth::kernels
