#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace hearth {

/// Runs loops in parallel. A decoder step is a hundred loops of tens of microseconds, so idle workers poll for a
/// moment before they sleep.
class ThreadPool {
 public:
  /// `threads` includes the caller.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  /// The process's pool of this size, so that loaded models take turns on the cores rather than fight for them.
  static std::shared_ptr<ThreadPool> shared(int threads);

  int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `body(task, worker)` for each task below `tasks`, with `worker` below size(), and rethrows an exception
  /// from any of them. Loops of different callers take turns. A body must not start a loop.
  template <typename Body>
  void for_each(int tasks, const Body& body) {
    if (tasks == 1) return body(0, 0);
    run({tasks, &body,
         [](const void* erased, int task, int worker) { (*static_cast<const Body*>(erased))(task, worker); }});
  }

 private:
  struct Loop {
    int tasks = 0;
    const void* body = nullptr;
    void (*call)(const void* body, int task, int worker) = nullptr;
  };

  void run(const Loop& loop);
  void take_tasks(int worker);
  void serve(int worker);

  std::mutex turn_;
  /// Read only by a thread that holds a task, so a worker that wakes late never delays the next loop.
  Loop loop_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
  alignas(64) std::atomic<int> unclaimed_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace hearth
