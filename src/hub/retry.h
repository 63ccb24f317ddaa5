#pragma once

#include <algorithm>
#include <chrono>

#include "base/caller.h"
#include "base/fail.h"
#include "hub/http.h"

namespace hearth::hub {

/// Calls `attempt` until it throws no TransientError, waiting longer each time. Gives up after five failures in a row.
template <typename Attempt>
auto with_retries(const Attempt& attempt) {
  using namespace std::chrono_literals;
  constexpr int kAttempts = 5;
  // The hub counts requests in windows of 5 minutes.
  constexpr auto kLongestWait = 10min;
  for (int failures = 1;; ++failures) {
    try {
      return attempt();
    } catch (const TransientError& error) {
      if (error.wait > kLongestWait) fail("{}; try again in {} s", error.what(), error.wait.count());
      if (failures == kAttempts) fail("{} (tried {} times)", error.what(), kAttempts);
      if (error.wait > 0s)
        Caller::explain_delay(std::format("{}; waiting {} s, as it asks", error.what(), error.wait.count()));
      Caller::sleep_for(std::max<std::chrono::milliseconds>(error.wait, 100ms * (1 << failures)));
    }
  }
}

}  // namespace hearth::hub
