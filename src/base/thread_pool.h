#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "base/cpu_topology.h"

namespace hearth {

/// Runs loops in parallel, on cores that may differ in speed or be shared with other programs.
///
/// Each thread has a queue of consecutive tasks, and then steals from the others, those of its own cluster first. A
/// loop waits for its tasks and never for a thread, so one that is asleep or has no core delays nothing. Highway's pool
/// has a barrier that every thread must reach, which is why it is not used.
class ThreadPool {
 public:
  /// `threads` includes the caller. No more are started than `cpus` has CPUs, since they could only take turns.
  explicit ThreadPool(int threads, CpuTopology cpus = CpuTopology::of_this_process());
  ~ThreadPool();

  /// The process's pool of this size, so that loaded models take turns on the cores rather than fight for them.
  static std::shared_ptr<ThreadPool> shared(int threads);

  /// As many as were asked for.
  int size() const { return size_; }
  int running_threads() const { return static_cast<int>(workers_.size()); }

  /// Calls `body(task, worker)` for each task below `tasks`, with `worker` below size(), and rethrows an exception
  /// from any of them. Loops of different callers take turns. A body must not start a loop.
  template <typename Body>
  void for_each(int tasks, const Body& body) {
    if (tasks == 1) return body(0, 0);
    run({tasks, &body,
         [](const void* erased, int task, int worker) { (*static_cast<const Body*>(erased))(task, worker); }});
  }

  /// A hint: a later loop's tasks will read these bytes, each its even share. Threads that wait fetch the start of
  /// theirs, so that memory is busy between loops too.
  void expect_reads(std::span<const std::byte> bytes) {
    expected_.store(bytes.data(), std::memory_order_relaxed);
    expected_size_.store(bytes.size(), std::memory_order_relaxed);
  }

 private:
  struct Loop {
    int tasks = 0;
    const void* body = nullptr;
    void (*call)(const void* body, int task, int worker) = nullptr;
  };

  /// The first stands for whoever calls for_each(), and has no thread.
  struct alignas(64) Worker {
    /// The end of its queue in the high half, and the next task in the low one.
    std::atomic<std::uint64_t> queue = 0;
    std::atomic<int> cluster = 0;
    std::atomic<bool> has_tasks = false;
    std::thread thread;
    /// As the caller last read it.
    std::chrono::nanoseconds seen_cpu_time{};
    /// How far it has come with which expect_reads().
    alignas(64) const std::byte* expected = nullptr;
    std::size_t fetched = 0;
  };

  void run(const Loop& loop);
  void take_tasks(int worker, int cpu);
  int drain(Worker& owner, int worker);
  void fetch_ahead(int worker);
  void wait_for_tasks();
  bool lend_core_to_stalled_worker();
  void serve(int worker);

  int size_;
  CpuTopology cpus_;
  std::chrono::microseconds spin_time_;
  std::vector<Worker> workers_;
  std::mutex turn_;
  /// Those that are on the caller's core, and leave it when the loop ends.
  std::vector<Worker*> guests_;
  std::exception_ptr failure_;
  std::atomic<bool> stopping_ = false;

  /// Counts the loops. Idle workers watch it.
  alignas(64) std::atomic<int> epoch_ = 0;
  /// Read only by a thread that holds a task, so a worker that wakes late never delays the next loop.
  Loop loop_;
  std::atomic<int> caller_cpu_ = -1;
  std::atomic<bool> failed_ = false;
  std::atomic<const std::byte*> expected_ = nullptr;
  std::atomic<std::size_t> expected_size_ = 0;

  alignas(64) std::atomic<int> unfinished_ = 0;
  std::atomic<bool> caller_sleeps_ = false;
  std::atomic<int> sleepers_ = 0;
  /// A worker that found itself on the caller's CPU, or 0.
  std::atomic<int> crowding_worker_ = 0;
};

}  // namespace hearth
