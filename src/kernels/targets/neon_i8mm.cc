// Arm with int8 matrix products: Armv9, Graviton 3, and Apple's M2 and later.

#ifdef __aarch64__
#define HEARTH_TARGET neon_i8mm
#define HWY_BASELINE_TARGETS HWY_NEON_WITHOUT_AES
#define HEARTH_HAS_I8MM
#include "kernels/kernels-inl.h"

namespace hearth::kernels::neon_i8mm {
Target target() { return {kernel_set<Int8>(), {}, multiply_at_peak}; }
}  // namespace hearth::kernels::neon_i8mm
#endif
