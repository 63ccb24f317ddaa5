#include "base/arbiter.h"

#include <gtest/gtest.h>

#include <future>
#include <optional>
#include <thread>

namespace hearth {
namespace {

using namespace std::chrono_literals;
using enum WorkClass;

/// The clock moves only when a test moves it, and a thread is known to be queued before the test goes on.
class ArbiterTest : public ::testing::Test {
 protected:
  /// Starts a thread that waits for its turn, adds `name` to the order, and does `work`.
  void queue(WorkClass work_class, char name, const std::function<void(Arbiter::Turn&)>& work = {}) {
    const int before = arbiter_.waiting();
    threads_.emplace_back([=, this] {
      Arbiter::Turn turn(arbiter_, work_class);
      order_ += name;
      if (work) work(turn);
    });
    while (arbiter_.waiting() == before) std::this_thread::yield();
  }

  void pass(Arbiter::Clock::duration time) { now_ = now_.load() + time; }

  std::atomic<Arbiter::Clock::time_point> now_{Arbiter::Clock::time_point()};
  Arbiter arbiter_{1, [this] { return now_.load(); }};
  /// Only the holder of the turn touches this, so a sanitizer would see two holders at once.
  std::string order_;
  std::vector<std::jthread> threads_;
};

TEST_F(ArbiterTest, ServesByClassAndThenByArrival) {
  Arbiter::Turn turn(arbiter_, batch);
  queue(batch, 'b');
  queue(interactive, 'i');
  queue(live, 'l');
  queue(interactive, 'j');
  queue(live, 'm');
  turn.checkpoint();
  EXPECT_EQ(order_, "lmijb");
}

TEST_F(ArbiterTest, OneClassSharesTheDeviceInTimeSlices) {
  Arbiter::Turn turn(arbiter_, interactive);
  queue(batch, 'b');
  queue(interactive, 'i');
  turn.checkpoint();
  EXPECT_EQ(order_, "");
  pass(Arbiter::kTimeSlice);
  turn.checkpoint();
  EXPECT_EQ(order_, "i");
}

TEST_F(ArbiterTest, AStarvedBatchGetsOneLongSlice) {
  Arbiter::Turn turn(arbiter_, interactive);
  queue(batch, '1', [this](Arbiter::Turn& own) {
    pass(Arbiter::kStarvedSlice - 1ms);
    own.checkpoint();
    order_ += '2';
    pass(1ms);
    own.checkpoint();
    order_ += '3';
  });
  pass(Arbiter::kMaxBatchWait - Arbiter::kTimeSlice);
  turn.checkpoint();
  EXPECT_EQ(order_, "");
  pass(Arbiter::kTimeSlice);
  turn.checkpoint();
  EXPECT_EQ(order_, "12");
}

TEST_F(ArbiterTest, LiveWorkPreemptsAStarvedBatchesSlice) {
  Arbiter::Turn turn(arbiter_, interactive);
  queue(batch, '1', [this](Arbiter::Turn& own) {
    const std::jthread command([this] {
      const Arbiter::Turn commands(arbiter_, live);
      order_ += 'l';
    });
    while (arbiter_.waiting() < 2) std::this_thread::yield();
    own.checkpoint();
    order_ += '2';
  });
  pass(Arbiter::kMaxBatchWait);
  turn.checkpoint();
  EXPECT_EQ(order_, "1l");
}

TEST_F(ArbiterTest, ACommandIsNotInterruptedHoweverLongOthersHaveWaited) {
  std::optional<Arbiter::Turn> turn(std::in_place, arbiter_, interactive);
  queue(batch, 'b');
  queue(interactive, 'i');
  pass(1h);
  queue(live, '1', [this](Arbiter::Turn& own) {
    pass(Arbiter::kMaxLiveRun - 1ms);
    own.checkpoint();
    order_ += '2';
  });
  turn.reset();
  threads_.clear();
  EXPECT_EQ(order_, "12bi");
}

TEST_F(ArbiterTest, UnendingLiveWorkStarvesNoClass) {
  Arbiter::Turn turn(arbiter_, live);
  queue(batch, 'b');
  queue(interactive, 'i');
  for (const char* expected : {"b", "bi"}) {
    pass(Arbiter::kMaxLiveRun + Arbiter::kStarvedSlice);
    turn.checkpoint();
    EXPECT_EQ(order_, expected);
  }
}

TEST_F(ArbiterTest, AnExceptionHandsTheDeviceOn) {
  const auto fail_while_holding = [this] {
    const Arbiter::Turn turn(arbiter_, live);
    queue(batch, 'b');
    throw std::runtime_error("the run failed");
  };
  EXPECT_THROW(fail_while_holding(), std::runtime_error);
  threads_.clear();
  EXPECT_EQ(order_, "b");
}

TEST_F(ArbiterTest, HostWorkWaitsForLiveWorkAndForACore) {
  const auto start_host_work = [this] {
    return std::async(std::launch::async, [this] { arbiter_.yield_to_live(interactive); });
  };
  std::optional<Arbiter::Turn> turn(std::in_place, arbiter_, batch);
  start_host_work().get();

  turn.emplace(arbiter_, live);
  auto upload = start_host_work();
  std::optional<Arbiter::HostWork> only_core(std::in_place, arbiter_, live);
  turn.reset();
  EXPECT_EQ(upload.wait_for(20ms), std::future_status::timeout);
  turn.emplace(arbiter_, live);
  only_core.reset();
  EXPECT_EQ(upload.wait_for(20ms), std::future_status::timeout);
  pass(Arbiter::kMaxLiveRun);
  upload.get();
}

TEST(DeviceArbiter, DevicesDoNotWaitForEachOther) {
  EXPECT_EQ(&cpu_arbiter(), &device_arbiter("cpu"));
  ASSERT_NE(&cpu_arbiter(), &device_arbiter("vulkan"));
  const Arbiter::Turn command(device_arbiter("vulkan"), live);
  Arbiter::Turn chat(cpu_arbiter(), interactive);
  chat.checkpoint();
  cpu_arbiter().yield_to_live(batch);
  EXPECT_EQ(device_arbiter("vulkan").waiting(), 0);
}

}  // namespace
}  // namespace hearth
