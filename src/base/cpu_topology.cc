#include "base/cpu_topology.h"

#include <pthread.h>

#include <format>
#include <fstream>
#include <map>
#include <set>
#include <string>

namespace hearth {
namespace {

/// A sandbox may refuse this, which costs only speed.
void set_affinity(std::thread& thread, const cpu_set_t& cpus) {
  ::pthread_setaffinity_np(thread.native_handle(), sizeof cpus, &cpus);
}

}  // namespace

CpuTopology CpuTopology::of_this_process() {
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_SET(0, &allowed);
  return {allowed, "/"};
}

CpuTopology::CpuTopology(const cpu_set_t& allowed, const std::filesystem::path& root) : allowed_(allowed) {
  std::set<std::string> cores;
  std::map<std::string, int> clusters;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const auto read = [&](const char* file, std::string otherwise) {
      std::ifstream(root / std::format("sys/devices/system/cpu/cpu{}", cpu) / file) >> otherwise;
      return otherwise;
    };
    const std::string core = read("topology/thread_siblings_list", std::to_string(cpu));
    const std::string l2 = read("cache/index2/shared_cpu_list", core);
    cores.insert(core);
    clusters_.resize(cpu + 1);
    clusters_[cpu] =
        clusters.emplace(l2 != core ? l2 : read("cache/index3/shared_cpu_list", ""), clusters.size()).first->second;
  }
  cores_ = static_cast<int>(cores.size());
}

void CpuTopology::move_to(std::thread& thread, int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  set_affinity(thread, only);
}

void CpuTopology::move_off(std::thread& thread, int cpu) const {
  cpu_set_t others = allowed_;
  CPU_CLR(cpu, &others);
  set_affinity(thread, others);
  set_affinity(thread, allowed_);
}

}  // namespace hearth
