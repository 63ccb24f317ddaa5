// Sets Highway up for the one instruction set that a file in targets/ names.
//
// Highway's own dispatch has no target for AVX-VNNI, nor for Arm's dot product without bfloat16, which are the N100 and
// the Raspberry Pi 5. So each set is a translation unit with Highway's static dispatch. Only the functions between
// HWY_BEFORE_NAMESPACE and HWY_AFTER_NAMESPACE get the set's instructions. A compiler flag would give them to the
// standard library's inline functions too, whose copies the linker shares among all units.

#pragma once

#define HWY_COMPILE_ONLY_STATIC
// No kernel uses these, and a Raspberry Pi or a virtual machine may lack them.
#define HWY_DISABLE_PCLMUL_AES
#include <hwy/highway.h>

static_assert(HWY_TARGET == (HWY_BASELINE_TARGETS), "Highway does not trust this compiler with the instruction set");

#if defined(HEARTH_HAS_SDOT) || defined(HEARTH_HAS_I8MM)
#undef HWY_TARGET_STR
#undef HWY_BEFORE_NAMESPACE
#undef HWY_AFTER_NAMESPACE
#undef HWY_ATTR
#ifdef HEARTH_HAS_I8MM
#define HWY_TARGET_STR "+dotprod+i8mm"
#else
#define HWY_TARGET_STR "+dotprod"
#endif
#define HWY_BEFORE_NAMESPACE() HWY_PUSH_ATTRIBUTES(HWY_TARGET_STR) static_assert(true)
#define HWY_AFTER_NAMESPACE() HWY_POP_ATTRIBUTES static_assert(true)
#define HWY_ATTR __attribute__((target(HWY_TARGET_STR)))
#endif
