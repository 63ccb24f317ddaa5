#pragma once

#include <chrono>

namespace hearth {

/// Held while there is work that someone is waiting for. All models share the cores, so it counts for the process.
class UrgentWork {
 public:
  UrgentWork();
  UrgentWork(const UrgentWork&) = delete;
  ~UrgentWork();
};

/// For one thread of work that can wait.
class BulkWork {
 public:
  /// Pauses while there is urgent work, but not for ever.
  void give_way();

 private:
  std::chrono::steady_clock::time_point turn_ends_;
};

}  // namespace hearth
