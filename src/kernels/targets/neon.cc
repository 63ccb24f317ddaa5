// Any 64-bit Arm processor, such as a Raspberry Pi 4's Cortex-A72.

#ifdef __aarch64__
#define HEARTH_TARGET neon
#define HWY_BASELINE_TARGETS HWY_NEON_WITHOUT_AES
#include "kernels/kernels-inl.h"

namespace hearth::kernels::neon {
Target target() { return {kernel_set<Int8>(), kernel_set<F32>(), multiply_at_peak}; }
}  // namespace hearth::kernels::neon
#endif
