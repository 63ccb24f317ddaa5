#include "base/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <set>
#include <string>

namespace hearth {
namespace {

namespace fs = std::filesystem;

/// Two threads on one core share its vector units, and gain nothing.
int allowed_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    std::string siblings = std::to_string(cpu);
    std::ifstream(std::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

/// No limit is "max" in cgroup v2 and -1 in v1.
std::optional<double> quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

std::optional<double> cgroup_cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& step : fs::path(path)) {
      group /= step.relative_path();
      if (const auto quota = quota_of(group)) tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

int default_thread_count() {
  const int cores = allowed_cores();
  return std::clamp(static_cast<int>(std::lround(cgroup_cpu_quota("/").value_or(cores))), 1, cores);
}

}  // namespace hearth
