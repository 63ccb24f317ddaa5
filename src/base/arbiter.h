#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace hearth {

/// In order of priority.
enum class WorkClass {
  /// Audio that is being spoken now, such as a voice command.
  live,
  /// A chat reply or a single clip.
  interactive,
  /// A long recording, or one of many files.
  batch,
};

/// Decides which thread may use one device.
///
/// A higher class preempts a lower one at the holder's next checkpoint, and threads of one class take time slices in
/// order of arrival. So that nothing starves, a class that has been kept out for too long gets one longer slice.
class Arbiter {
 public:
  using Clock = std::chrono::steady_clock;

  /// Also the longest that a chat reply waits for its next token beside one other interactive job.
  static constexpr std::chrono::milliseconds kTimeSlice{100};
  static constexpr std::chrono::milliseconds kStarvedSlice{500};
  /// An unending stream of interactive work thus leaves batches a fifth of the time.
  static constexpr std::chrono::seconds kMaxBatchWait{2};
  /// Live work is overtaken only after it has wanted the device for this long without a break, however long the others
  /// have waited. A voice command takes far less, so only a device that cannot keep up with its live audio gets there.
  static constexpr std::chrono::seconds kMaxLiveRun{10};

  /// Sole use of the device, for as long as the object lives. Hold one across consecutive runs: a lower class gets the
  /// device in any gap. Never call a user's callback while holding one.
  class Turn {
   public:
    /// Waits for the device.
    Turn(Arbiter& arbiter, WorkClass work_class);
    Turn(const Turn&) = delete;
    ~Turn();

    /// Call between operations. If another thread should go first, hands the device over and waits to get it back.
    void checkpoint();

   private:
    friend class Arbiter;

    Arbiter& arbiter_;
    WorkClass work_class_;
    Clock::time_point waiting_since_;
    std::condition_variable granted_;
  };

  /// Permission for a few milliseconds of computation on the caller's own thread, such as feature extraction, beside
  /// the holder of the turn. Unless it is live itself, it waits for live work to end and for a free core.
  class HostWork {
   public:
    HostWork(Arbiter& arbiter, WorkClass work_class);
    HostWork(const HostWork&) = delete;
    ~HostWork();

   private:
    Arbiter& arbiter_;
  };

  /// `cores` limits HostWork. Tests supply `now`.
  explicit Arbiter(int cores = 1, std::function<Clock::time_point()> now = Clock::now)
      : cores_(cores), now_(std::move(now)) {}

  /// Waits as HostWork does, but holds nothing afterwards. It suits work that may block, such as reading a pipe.
  void yield_to_live(WorkClass work_class) { const HostWork passing(*this, work_class); }

  /// Threads that are waiting for a Turn.
  int waiting() const { return waiting_count_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void wait_for_turn(Turn& turn, Lock& lock);
  void grant_next();
  bool must_yield() const;
  bool admits_host_work() const;

  const int cores_;
  const std::function<Clock::time_point()> now_;

  std::mutex mutex_;
  /// In order of arrival.
  std::vector<Turn*> waiting_;
  /// Lets a checkpoint skip the mutex while nobody waits.
  std::atomic<int> waiting_count_ = 0;
  Turn* holder_ = nullptr;
  /// Until its slice ends, the holder yields only to classes above this one: its own, or the class that starved it.
  WorkClass slice_class_ = WorkClass::batch;
  Clock::time_point slice_end_;
  /// Live turns that hold the device or wait for it, and the start of their unbroken run.
  int live_turns_ = 0;
  Clock::time_point live_since_;
  int host_workers_ = 0;
  std::condition_variable host_may_start_;
};

/// The process's one arbiter for the device of this name.
Arbiter& device_arbiter(const std::string& name);
Arbiter& cpu_arbiter();

}  // namespace hearth
