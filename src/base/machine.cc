#include "base/machine.h"

#include <glob.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <string>

#include "base/cpu_topology.h"
#include "base/text.h"

namespace hearth {
namespace {

namespace fs = std::filesystem;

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

std::optional<double> memory_limit_of(const fs::path& group) {
  double bytes = 0;
  std::ifstream(group / "memory.max") >> bytes;
  std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

/// Over the process's groups and all above them.
std::optional<double> tightest_limit(const fs::path& root, std::optional<double> (*limit_of)(const fs::path&)) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& step : fs::path(path)) {
      group /= step.relative_path();
      if (const auto limit = limit_of(group)) tightest = std::min(*limit, tightest.value_or(*limit));
    }
  }
  return tightest;
}

utsname system_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

}  // namespace

std::optional<double> cgroup_cpu_quota(const fs::path& root) { return tightest_limit(root, quota_of); }

std::optional<double> cgroup_memory_limit(const fs::path& root) { return tightest_limit(root, memory_limit_of); }

int default_thread_count() {
  // Two threads on one core share its vector units, and gain nothing.
  const int cores = CpuTopology::of_this_process().cores();
  return std::clamp(static_cast<int>(std::lround(cgroup_cpu_quota("/").value_or(cores))), 1, cores);
}

std::uint64_t usable_memory() {
  const double physical = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
  return static_cast<std::uint64_t>(std::min(physical, cgroup_memory_limit("/").value_or(physical)));
}

std::uint64_t resident_memory() {
  std::uint64_t total_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

std::vector<std::filesystem::path> matching_paths(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::filesystem::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

std::string host_name() { return system_names().nodename; }
std::string architecture() { return system_names().machine; }
std::string operating_system() { return std::format("{} {}", system_names().sysname, system_names().release); }

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("model name")) return trim(line.substr(line.find(':') + 1));
  }
  return architecture();
}

}  // namespace hearth
