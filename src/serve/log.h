#pragma once

#include <chrono>
#include <cstdint>
#include <format>
#include <mutex>
#include <set>
#include <string>

namespace hearth::serve {

/// One line on standard error, after the time in UTC. If nobody reads them, lines are dropped and counted.
void log_line(std::string text);
std::uint64_t dropped_log_lines();

template <typename... Args>
void log(std::format_string<Args...> message, Args&&... args) {
  log_line(std::format(message, std::forward<Args>(args)...));
}

inline void log_warning(const std::string& warning) { log_line("warning: " + warning); }

/// For warnings about something that a client sends with every request.
class WarningLog {
 public:
  void once(const std::string& warning) {
    constexpr std::size_t kRemembered = 1000;
    const std::string text = warning.substr(0, 500);
    const std::scoped_lock lock(mutex_);
    if (seen_.size() == kRemembered) seen_.clear();
    if (seen_.insert(text).second) log_warning(text);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> seen_;
};

}  // namespace hearth::serve
