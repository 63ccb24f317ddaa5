// Intel's servers since Ice Lake, and AMD since Zen 4.

#ifdef __x86_64__
#define HEARTH_TARGET avx512_vnni
#define HWY_BASELINE_TARGETS HWY_AVX3_DL
#define HEARTH_HAS_EVEX_VNNI
#include "kernels/kernels-inl.h"

namespace hearth::kernels::avx512_vnni {
Target target() { return {kernel_set<Int8>(), {}, multiply_at_peak}; }
}  // namespace hearth::kernels::avx512_vnni
#endif
