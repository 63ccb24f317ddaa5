#include "base/right_of_way.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace hearth {
namespace {

using namespace std::chrono_literals;

/// An unending stream of urgent work still leaves the rest a fifth of the time.
constexpr auto kLongestPause = 2s;
constexpr auto kTurnAfterPause = 500ms;

std::mutex urgent_mutex;
std::condition_variable none_urgent;
std::atomic<int> urgent = 0;

}  // namespace

UrgentWork::UrgentWork() { ++urgent; }

UrgentWork::~UrgentWork() {
  const std::scoped_lock lock(urgent_mutex);
  if (--urgent == 0) none_urgent.notify_all();
}

void BulkWork::give_way() {
  if (urgent == 0 || std::chrono::steady_clock::now() < turn_ends_) return;
  std::unique_lock lock(urgent_mutex);
  if (!none_urgent.wait_for(lock, kLongestPause, [] { return urgent == 0; })) {
    turn_ends_ = std::chrono::steady_clock::now() + kTurnAfterPause;
  }
}

}  // namespace hearth
