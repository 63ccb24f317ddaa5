#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>

namespace hearth {

/// Whoever waits for this thread's work, for as long as the object lives.
///
/// Downloading, packing weights and scaling an image lie far below the code that knows the client, and each must stop
/// when that client leaves. They ask here, so that no function between has to pass a callback on.
class Caller {
 public:
  /// An empty function leaves that job to the thread's previous Caller.
  explicit Caller(std::function<bool()> has_left, std::function<void(const std::string&)> on_delay = {});
  Caller(const Caller&) = delete;
  ~Caller();

  /// Throws Cancelled if the caller has left. It asks every 10 ms at most, so it is cheap enough for inner loops.
  static void check();
  /// Sleeps, but throws as check() does.
  static void sleep_for(std::chrono::milliseconds time);
  /// Says why the work is held up.
  static void explain_delay(const std::string& reason);

 private:
  Caller* previous_;
  std::function<bool()> has_left_;
  std::function<void(const std::string&)> on_delay_;
  std::chrono::steady_clock::time_point next_check_;
};

/// How long a wait may go on between two calls of Caller::check().
constexpr std::chrono::milliseconds kCancellationDelay{20};

/// Waits for the mutex, but throws as Caller::check() does.
std::unique_lock<std::timed_mutex> lock_unless_cancelled(std::timed_mutex& mutex);

}  // namespace hearth
