#include "base/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "support/cpus.h"

namespace hearth {
namespace {

/// All of its threads run, whatever the machine has.
ThreadPool pool_of(int threads) { return ThreadPool(threads, {testing::first_cpus(threads), "/nonexistent"}); }

TEST(ThreadPool, RunsEachTaskOnceForCallersThatTakeTurns) {
  ThreadPool pool = pool_of(16);
  std::atomic<int> wrong = 0;
  const auto caller = [&] {
    for (int round = 0; round < 500; ++round) {
      std::vector<int> runs(round % 67);
      pool.for_each(static_cast<int>(runs.size()), [&](int task, int worker) { runs[task] += worker < pool.size(); });
      wrong += std::ranges::count(runs, 1) != std::ssize(runs);
    }
  };
  {
    const std::jthread other(caller);
    caller();
  }
  EXPECT_EQ(wrong, 0);
}

TEST(ThreadPool, OthersTakeTheQueueOfAThreadThatIsHeldUp) {
  constexpr int kTasks = 40;
  ThreadPool pool = pool_of(4);
  for (const int slow_task : {0, 10, 30}) {
    std::atomic<int> done = 0;
    int done_before_it = 0;
    pool.for_each(kTasks, [&](int task, int /*worker*/) {
      const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(20);
      while (task == slow_task && done < kTasks - 1 && std::chrono::steady_clock::now() < end)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (task == slow_task) done_before_it = done;
      ++done;
    });
    EXPECT_EQ(done_before_it, kTasks - 1);
  }
}

TEST(ThreadPool, SleepsWhileThereIsNoWork) {
  ThreadPool pool = pool_of(4);
  pool.for_each(8, [](int, int) {});
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
}

TEST(ThreadPool, StartsNoMoreThreadsThanThereAreCpus) {
  const ThreadPool pool(8, {testing::first_cpus(2), "/nonexistent"});
  EXPECT_EQ(pool.size(), 8);
  EXPECT_EQ(pool.running_threads(), 2);
}

TEST(ThreadPool, RethrowsAndCarriesOn) {
  ThreadPool pool(2);
  EXPECT_THROW(pool.for_each(9, [](int, int) { throw std::range_error("task"); }), std::range_error);
  std::atomic<int> sum = 0;
  pool.for_each(5, [&](int task, int) { sum += task; });
  EXPECT_EQ(sum, 10);
}

TEST(ThreadPool, ModelsOfOneSizeShareOne) { EXPECT_EQ(ThreadPool::shared(2), ThreadPool::shared(2)); }

}  // namespace
}  // namespace hearth
