#pragma once

#include <future>
#include <memory>
#include <stop_token>

#include "speech/window_job.h"

namespace hearth::speech {

/// A window on its way through a scheduler. Dropping it cancels the work.
class PendingWindow {
 public:
  PendingWindow(std::future<WindowResult> result, std::stop_source stop)
      : result_(std::move(result)), stop_(std::move(stop)) {}
  PendingWindow(PendingWindow&&) = default;
  ~PendingWindow() { stop_.request_stop(); }

  bool ready() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  /// Waits for the result. Throws Cancelled once `should_cancel`, which may be empty, says so.
  WindowResult get(const std::function<bool()>& should_cancel);

 private:
  std::future<WindowResult> result_;
  std::stop_source stop_;
};

/// Runs the windows of all callers of one model. Their decoder steps share a run, so the weights are read once for
/// all of them.
class Scheduler {
 public:
  enum class Priority {
    /// Someone is waiting for this one window.
    urgent,
    /// Part of a long recording. It pauses, even within the encoder, while there is urgent work.
    bulk,
  };

  explicit Scheduler(const Whisper& whisper);
  ~Scheduler();

  const Whisper& whisper() const { return whisper_; }
  PendingWindow submit(Window window, const TranscribeOptions& options, Priority priority);

 private:
  class Lane;

  const Whisper& whisper_;
  std::unique_ptr<Lane> urgent_;
  std::unique_ptr<Lane> bulk_;
};

}  // namespace hearth::speech
