#include "base/thread_pool.h"

#include <chrono>
#include <map>
#include <utility>

namespace hearth {
namespace {

constexpr int kStopping = -1;
/// Long enough to bridge the search between two decoder steps.
constexpr std::chrono::milliseconds kPollTime(2);

/// Polls briefly, then yields the core in case the thread being waited for needs it.
template <typename Ready>
bool poll(const Ready& ready) {
  for (int attempt = 0; attempt < 2000; ++attempt) {
    if (ready()) return true;
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int worker = 1; worker < threads; ++worker) workers_.emplace_back([this, worker] { serve(worker); });
}

ThreadPool::~ThreadPool() {
  unclaimed_ = kStopping;
  unclaimed_.notify_all();
}

std::shared_ptr<ThreadPool> ThreadPool::shared(int threads) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<ThreadPool>> pools;
  const std::scoped_lock lock(mutex);
  auto pool = pools[threads].lock();
  if (!pool) pools[threads] = pool = std::make_shared<ThreadPool>(threads);
  return pool;
}

void ThreadPool::run(const Loop& loop) {
  const std::scoped_lock lock(turn_);
  loop_ = loop;
  unfinished_ = loop.tasks;
  unclaimed_ = loop.tasks;
  unclaimed_.notify_all();
  take_tasks(0);
  while (!poll([this] { return unfinished_ == 0; })) {
  }
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::take_tasks(int worker) {
  int left = unclaimed_;
  while (left > 0) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      if (!failed_) loop_.call(loop_.body, loop_.tasks - left, worker);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    --unfinished_;
    left = unclaimed_;
  }
}

void ThreadPool::serve(int worker) {
  while (unclaimed_ != kStopping) {
    take_tasks(worker);
    const auto bedtime = std::chrono::steady_clock::now() + kPollTime;
    while (!poll([this] { return unclaimed_ != 0; })) {
      if (std::chrono::steady_clock::now() > bedtime) unclaimed_.wait(0);
    }
  }
}

}  // namespace hearth
