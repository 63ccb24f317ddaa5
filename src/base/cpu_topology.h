#pragma once

#include <sched.h>

#include <filesystem>
#include <thread>
#include <vector>

namespace hearth {

/// The CPUs that a process may use, and which of them share a core or a cache.
class CpuTopology {
 public:
  /// Follows the calling thread's affinity mask.
  static CpuTopology of_this_process();
  /// `root` is "/" outside tests.
  CpuTopology(const cpu_set_t& allowed, const std::filesystem::path& root);

  int cpus() const { return CPU_COUNT(&allowed_); }
  int cores() const { return cores_; }
  /// A cluster is the cores that share an L2 cache, as Intel's efficient cores do, or else an L3 cache.
  int cluster_of(int cpu) const { return cpu >= 0 && cpu < std::ssize(clusters_) ? clusters_[cpu] : 0; }

  /// Lets a thread run only there.
  static void move_to(std::thread& thread, int cpu);
  /// Moves a thread to any other CPU, and then lets it run on all again.
  void move_off(std::thread& thread, int cpu) const;

 private:
  cpu_set_t allowed_;
  int cores_ = 0;
  std::vector<int> clusters_;
};

}  // namespace hearth
