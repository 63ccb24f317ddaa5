#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>

#include "hearth/error.h"

namespace hearth::speech {

/// What a caller and a scheduler tell each other about one task.
struct TaskSignals {
  std::atomic<bool> started = false;
  std::atomic<bool> cancelled = false;
};

/// The result of a task that is on its way through a scheduler. Destroying it cancels the task.
template <typename Result>
class Pending {
 public:
  Pending(std::future<Result> result, std::shared_ptr<TaskSignals> signals)
      : result_(std::move(result)), signals_(std::move(signals)) {}
  Pending(Pending&&) noexcept = default;
  ~Pending() {
    if (signals_) signals_->cancelled = true;
  }

  bool ready() const { return is_ready_within(0); }

  /// Waits for the result. Throws Cancelled once `should_cancel`, which may be empty, says so.
  Result get(const std::function<bool()>& should_cancel) {
    while (should_cancel) {
      if (should_cancel()) throw Cancelled();
      // Queued callers poll less often: dozens of them would keep interrupting the threads that compute.
      if (is_ready_within(signals_->started ? 10 : 100)) break;
    }
    return result_.get();
  }

 private:
  bool is_ready_within(int milliseconds) const {
    return result_.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
  }

  std::future<Result> result_;
  std::shared_ptr<TaskSignals> signals_;
};

}  // namespace hearth::speech
