#include "base/arbiter.h"

#include <algorithm>
#include <map>

#include "base/machine.h"

namespace hearth {

Arbiter::Turn::Turn(Arbiter& arbiter, WorkClass work_class) : arbiter_(arbiter), work_class_(work_class) {
  Lock lock(arbiter_.mutex_);
  if (work_class_ == WorkClass::live && arbiter_.live_turns_++ == 0) arbiter_.live_since_ = arbiter_.now_();
  arbiter_.wait_for_turn(*this, lock);
}

Arbiter::Turn::~Turn() {
  const Lock lock(arbiter_.mutex_);
  if (work_class_ == WorkClass::live && --arbiter_.live_turns_ == 0) arbiter_.host_may_start_.notify_all();
  arbiter_.holder_ = nullptr;
  arbiter_.grant_next();
}

void Arbiter::Turn::checkpoint() {
  if (arbiter_.waiting_count_ == 0) return;
  Lock lock(arbiter_.mutex_);
  if (!arbiter_.must_yield()) return;
  arbiter_.holder_ = nullptr;
  arbiter_.wait_for_turn(*this, lock);
}

Arbiter::HostWork::HostWork(Arbiter& arbiter, WorkClass work_class) : arbiter_(arbiter) {
  Lock lock(arbiter_.mutex_);
  // The wait is timed because nobody signals that live work has passed kMaxLiveRun.
  while (work_class != WorkClass::live && !arbiter_.admits_host_work())
    arbiter_.host_may_start_.wait_for(lock, kTimeSlice);
  ++arbiter_.host_workers_;
}

Arbiter::HostWork::~HostWork() {
  const Lock lock(arbiter_.mutex_);
  --arbiter_.host_workers_;
  arbiter_.host_may_start_.notify_one();
}

void Arbiter::wait_for_turn(Turn& turn, Lock& lock) {
  turn.waiting_since_ = now_();
  waiting_.push_back(&turn);
  if (holder_ == nullptr) grant_next();
  waiting_count_ = static_cast<int>(waiting_.size());
  turn.granted_.wait(lock, [&] { return holder_ == &turn; });
}

void Arbiter::grant_next() {
  if (waiting_.empty()) return;
  const Clock::time_point now = now_();
  auto next = std::ranges::min_element(waiting_, {}, &Turn::work_class_);
  slice_class_ = (*next)->work_class_;
  slice_end_ = now + kTimeSlice;

  const auto lower = std::ranges::find_if(waiting_, [&](const Turn* turn) { return turn->work_class_ > slice_class_; });
  const bool behind_live = slice_class_ == WorkClass::live;
  if (lower != waiting_.end() &&
      (behind_live ? now - live_since_ >= kMaxLiveRun : now - (*lower)->waiting_since_ >= kMaxBatchWait)) {
    next = lower;
    slice_end_ = now + kStarvedSlice;
    if (behind_live) live_since_ = slice_end_;
  }
  holder_ = *next;
  waiting_.erase(next);
  waiting_count_ = static_cast<int>(waiting_.size());
  holder_->granted_.notify_one();
}

bool Arbiter::must_yield() const {
  return now_() >= slice_end_ ||
         std::ranges::any_of(waiting_, [this](const Turn* turn) { return turn->work_class_ < slice_class_; });
}

bool Arbiter::admits_host_work() const {
  if (host_workers_ >= cores_) return false;
  if (live_turns_ == 0) return true;
  const bool live_is_overtaken = slice_class_ == WorkClass::live && holder_->work_class_ != WorkClass::live;
  return live_is_overtaken || now_() - live_since_ >= kMaxLiveRun;
}

Arbiter& device_arbiter(const std::string& name) {
  static std::mutex mutex;
  // Never destroyed, because a model in a program's own static variable may outlive this one.
  static auto& arbiters = *new std::map<std::string, Arbiter>;
  const std::scoped_lock lock(mutex);
  return arbiters.try_emplace(name, default_thread_count()).first->second;
}

Arbiter& cpu_arbiter() {
  static Arbiter& arbiter = device_arbiter("cpu");
  return arbiter;
}

}  // namespace hearth
