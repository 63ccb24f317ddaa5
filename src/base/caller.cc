#include "base/caller.h"

#include <thread>
#include <utility>

#include "hearth/error.h"

namespace hearth {
namespace {

thread_local Caller* current_caller = nullptr;

}  // namespace

Caller::Caller(std::function<bool()> has_left, std::function<void(const std::string&)> on_delay)
    : previous_(std::exchange(current_caller, this)), has_left_(std::move(has_left)), on_delay_(std::move(on_delay)) {
  if (previous_ == nullptr) return;
  if (!has_left_) has_left_ = previous_->has_left_;
  if (!on_delay_) on_delay_ = previous_->on_delay_;
}

Caller::~Caller() { current_caller = previous_; }

void Caller::check() {
  if (current_caller == nullptr || !current_caller->has_left_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < current_caller->next_check_) return;
  if (current_caller->has_left_()) throw Cancelled();
  current_caller->next_check_ = now + std::chrono::milliseconds(10);
}

void Caller::sleep_for(std::chrono::milliseconds time) {
  for (const auto end = std::chrono::steady_clock::now() + time; std::chrono::steady_clock::now() < end; check())
    std::this_thread::sleep_for(kCancellationDelay);
}

void Caller::explain_delay(const std::string& reason) {
  if (current_caller != nullptr && current_caller->on_delay_) current_caller->on_delay_(reason);
}

std::unique_lock<std::timed_mutex> lock_unless_cancelled(std::timed_mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  while (!lock.try_lock_for(kCancellationDelay)) Caller::check();
  return lock;
}

}  // namespace hearth
