// x86-64-v2: Atoms and Celerons before the N100, and many virtual machines.

#ifdef __x86_64__
#define HEARTH_TARGET sse4
#define HWY_BASELINE_TARGETS HWY_SSE4
#include "kernels/kernels-inl.h"

namespace hearth::kernels::sse4 {
Target target() { return {kernel_set<Int8>(), kernel_set<F32>(), multiply_at_peak}; }
}  // namespace hearth::kernels::sse4
#endif
