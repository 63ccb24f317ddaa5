#include "base/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/machine.h"

namespace hearth {
namespace {

using namespace std::chrono_literals;

/// A decoder step is a hundred loops of tens of microseconds, and waking a thread takes as long as one. This bridges
/// the gaps between them, and the search between two steps.
constexpr auto kSpinTime = 200us;
/// Under a cgroup's CPU quota, time spent spinning is taken from the work.
constexpr auto kSpinTimeUnderQuota = 30us;
/// A worker whose CPU time stands still for this long has lost its core.
constexpr auto kStallTime = 30us;
constexpr timespec kNapTime{.tv_nsec = 200'000};

/// Leaves the core's units to its other hardware thread.
void pause_core() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  // Most Arm cores take `yield` as no instruction at all.
  asm volatile("isb");
#endif
}

/// False if `time` ran out first.
template <typename Ready>
bool spin_until(std::chrono::microseconds time, const Ready& ready) {
  constexpr int kPausesPerLook = 16;
  if (ready()) return true;
  const auto end = std::chrono::steady_clock::now() + time;
  do {
    for (int attempt = 0; attempt < kPausesPerLook; ++attempt) {
      pause_core();
      if (ready()) return true;
    }
  } while (std::chrono::steady_clock::now() < end);
  return false;
}

// std::atomic::wait has no time limit, and yields before it sleeps, which gives a busy neighbour a whole time slice.
void sleep_while(std::atomic<int>& word, int value, const timespec* limit = nullptr) {
  ::syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, limit);
}

void wake(std::atomic<int>& word, int threads) { ::syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads); }

std::chrono::nanoseconds cpu_time_of(std::thread& thread) {
  clockid_t clock{};
  timespec time{};
  if (::pthread_getcpuclockid(thread.native_handle(), &clock) == 0) ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

ThreadPool::ThreadPool(int threads, CpuTopology cpus)
    : size_(threads),
      cpus_(std::move(cpus)),
      spin_time_(cgroup_cpu_quota("/") ? kSpinTimeUnderQuota : kSpinTime),
      workers_(std::clamp(cpus_.cpus(), 1, threads)) {
  for (int worker = 1; worker < running_threads(); ++worker)
    workers_[worker].thread = std::thread([this, worker] { serve(worker); });
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++epoch_;
  wake(epoch_, running_threads());
  for (Worker& worker : std::span(workers_).subspan(1)) worker.thread.join();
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
  const int cpu = ::sched_getcpu();
  loop_ = loop;
  caller_cpu_.store(cpu, std::memory_order_relaxed);
  unfinished_.store(loop.tasks, std::memory_order_relaxed);
  const std::uint64_t queues = std::min(running_threads(), loop.tasks);
  for (std::uint64_t index = 0; index < queues; ++index) {
    const std::uint64_t end = loop.tasks * (index + 1) / queues;
    workers_[index].queue.store(end << 32 | loop.tasks * index / queues, std::memory_order_release);
  }
  ++epoch_;
  if (const int asleep = sleepers_; asleep > 0) {
    const int wanted = static_cast<int>(queues) - (running_threads() - asleep);
    if (wanted > 0) wake(epoch_, wanted);
  }
  take_tasks(0, cpu);
  wait_for_tasks();

  // Beside a busy process, the kernel sees no gain in moving one of two threads that share the other core.
  if (crowding_worker_.load(std::memory_order_relaxed) != 0) guests_.push_back(&workers_[crowding_worker_.exchange(0)]);
  for (Worker* guest : guests_) cpus_.move_off(guest->thread, ::sched_getcpu());
  guests_.clear();
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void ThreadPool::take_tasks(int worker, int cpu) {
  Worker& own = workers_[worker];
  const int cluster = cpus_.cluster_of(cpu);
  own.cluster.store(cluster, std::memory_order_relaxed);
  own.has_tasks.store(true, std::memory_order_relaxed);
  int done = drain(own, worker);
  for (const bool only_near : {true, false}) {
    for (int distance = 1; distance < running_threads(); ++distance) {
      Worker& other = workers_[(worker + distance) % running_threads()];
      if (!only_near || other.cluster.load(std::memory_order_relaxed) == cluster) done += drain(other, worker);
    }
  }
  own.has_tasks.store(false, std::memory_order_relaxed);
  if (done > 0 && unfinished_.fetch_sub(done) == done && caller_sleeps_) wake(unfinished_, 1);
}

/// A thief takes from the front too, so that it reads weights in order when the owner is away.
int ThreadPool::drain(Worker& owner, int worker) {
  const auto is_empty = [](std::uint64_t queue) { return static_cast<std::uint32_t>(queue) >= queue >> 32; };
  int done = 0;
  for (; !is_empty(owner.queue.load(std::memory_order_relaxed)); ++done) {
    const std::uint64_t queue = owner.queue.fetch_add(1, std::memory_order_acquire);
    if (is_empty(queue)) break;
    try {
      if (!failed_) loop_.call(loop_.body, static_cast<int>(queue), worker);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }
  return done;
}

void ThreadPool::fetch_ahead(int worker) {
  constexpr std::size_t kLineBytes = 64;
  constexpr std::size_t kBytesAtOnce = 16 * kLineBytes;
  constexpr std::size_t kMaxBytes = std::size_t{128} << 10;
  Worker& own = workers_[worker];
  const std::byte* expected = expected_.load(std::memory_order_relaxed);
  // The size is stored apart from the address, so it may still be that of the weights before.
  if (expected == nullptr) return;
  const std::size_t share = expected_size_.load(std::memory_order_relaxed) / workers_.size();
  if (std::exchange(own.expected, expected) != expected) own.fetched = 0;
  for (const std::size_t end = std::min({share, kMaxBytes, own.fetched + kBytesAtOnce}); own.fetched < end;
       own.fetched += kLineBytes) {
    __builtin_prefetch(expected + share * worker + own.fetched, 0, 2);
  }
}

void ThreadPool::wait_for_tasks() {
  const auto is_done = [this] {
    if (unfinished_ == 0) return true;
    fetch_ahead(0);
    return false;
  };
  for (auto spun = 0us; !spin_until(spun < spin_time_ ? kStallTime : 0us, is_done); spun += kStallTime) {
    if (lend_core_to_stalled_worker()) spun = spin_time_;
    if (spun < spin_time_) continue;
    caller_sleeps_ = true;
    if (const int left = unfinished_; left != 0) sleep_while(unfinished_, left, &kNapTime);
    caller_sleeps_ = false;
  }
}

/// A worker that loses its core in the middle of a task would hold the loop up for another program's time slice, while
/// the caller's core has nothing to do. So it finishes the task there.
bool ThreadPool::lend_core_to_stalled_worker() {
  for (Worker& worker : std::span(workers_).subspan(1)) {
    if (!worker.has_tasks.load(std::memory_order_relaxed) || std::ranges::count(guests_, &worker) != 0) continue;
    const auto time = cpu_time_of(worker.thread);
    if (std::exchange(worker.seen_cpu_time, time) != time) continue;
    CpuTopology::move_to(worker.thread, ::sched_getcpu());
    guests_.push_back(&worker);
  }
  return !guests_.empty();
}

void ThreadPool::serve(int worker) {
  for (int seen = 0; !stopping_;) {
    const int cpu = ::sched_getcpu();
    if (cpu == caller_cpu_.load(std::memory_order_relaxed)) crowding_worker_ = worker;
    take_tasks(worker, cpu);
    // On the caller's core, spinning would only keep the caller from its work.
    const bool is_crowding = ::sched_getcpu() == caller_cpu_.load(std::memory_order_relaxed);
    const auto has_work = [&] {
      if (epoch_ != seen) return true;
      fetch_ahead(worker);
      return false;
    };
    if (!spin_until(is_crowding ? 0us : spin_time_, has_work)) {
      ++sleepers_;
      sleep_while(epoch_, seen);
      --sleepers_;
    }
    seen = epoch_;
  }
}

}  // namespace hearth
