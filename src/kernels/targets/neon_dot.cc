// Arm with the dot product, such as a Raspberry Pi 5's Cortex-A76.

#ifdef __aarch64__
#define HEARTH_TARGET neon_dot
#define HWY_BASELINE_TARGETS HWY_NEON_WITHOUT_AES
#define HEARTH_HAS_SDOT
#include "kernels/kernels-inl.h"

namespace hearth::kernels::neon_dot {
Target target() { return {kernel_set<Int8>(), {}, multiply_at_peak}; }
}  // namespace hearth::kernels::neon_dot
#endif
