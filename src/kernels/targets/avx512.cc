// x86-64-v4.

#ifdef __x86_64__
#define HEARTH_TARGET avx512
#define HWY_BASELINE_TARGETS HWY_AVX3
#include "kernels/kernels-inl.h"

namespace hearth::kernels::avx512 {
Target target() { return {kernel_set<Int8>(), kernel_set<F32>(), multiply_at_peak}; }
}  // namespace hearth::kernels::avx512
#endif
