// Any x86-64 processor.

#ifdef __x86_64__
#define HEARTH_TARGET sse2
#define HWY_BASELINE_TARGETS HWY_SSE2
#include "kernels/kernels-inl.h"

namespace hearth::kernels::sse2 {
Target target() { return {kernel_set<Int8>(), kernel_set<F32>(), multiply_at_peak}; }
}  // namespace hearth::kernels::sse2
#endif
