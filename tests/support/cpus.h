#pragma once

#include <sched.h>

namespace hearth::testing {

inline cpu_set_t first_cpus(int count) {
  cpu_set_t cpus{};
  for (int cpu = 0; cpu < count; ++cpu) CPU_SET(cpu, &cpus);
  return cpus;
}

}  // namespace hearth::testing
