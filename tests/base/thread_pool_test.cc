#include "base/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

namespace hearth {
namespace {

TEST(ThreadPool, RunsEachTaskOnceForCallersThatTakeTurns) {
  ThreadPool pool(3);
  std::atomic<int> wrong = 0;
  const auto caller = [&] {
    for (int round = 0; round < 500; ++round) {
      std::vector<int> runs(round % 17);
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
