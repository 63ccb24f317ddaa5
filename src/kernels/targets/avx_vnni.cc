// The N100, and Intel's desktops and laptops since Alder Lake.

#ifdef __x86_64__
#define HEARTH_TARGET avx_vnni
#define HWY_BASELINE_TARGETS HWY_AVX2
#define HEARTH_HAS_VEX_VNNI
#include "kernels/kernels-inl.h"

namespace hearth::kernels::avx_vnni {
Target target() { return {kernel_set<Int8>(), {}, multiply_at_peak}; }
}  // namespace hearth::kernels::avx_vnni
#endif
