// x86-64-v3.

#ifdef __x86_64__
#define HEARTH_TARGET avx2
#define HWY_BASELINE_TARGETS HWY_AVX2
#include "kernels/kernels-inl.h"

namespace hearth::kernels::avx2 {
Target target() { return {kernel_set<Int8>(), kernel_set<F32>(), multiply_at_peak}; }
}  // namespace hearth::kernels::avx2
#endif
