#pragma once

#include <atomic>

namespace hearth::text {

/// A mutex that is granted in the order of asking, so that whoever unlocks and locks again lets the others by.
class Turns {
 public:
  void lock() {
    const unsigned ticket = issued_++;
    for (unsigned now = served_; now != ticket; now = served_) served_.wait(now);
  }
  void unlock() {
    ++served_;
    served_.notify_all();
  }

 private:
  std::atomic<unsigned> issued_ = 0;
  std::atomic<unsigned> served_ = 0;
};

}  // namespace hearth::text
