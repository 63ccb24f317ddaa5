// avx_vnni.cc in AVX-512's encoding, so that servers without AVX-VNNI can test and time that kernel.

#ifdef __x86_64__
#define HEARTH_TARGET avx_vnni_evex
#define HWY_BASELINE_TARGETS HWY_AVX2
#define HEARTH_HAS_EVEX_VNNI
#include "kernels/kernels-inl.h"

namespace hearth::kernels::avx_vnni_evex {
Target target() { return {kernel_set<Int8>(), {}, multiply_at_peak}; }
}  // namespace hearth::kernels::avx_vnni_evex
#endif
