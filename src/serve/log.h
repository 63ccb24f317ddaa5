#pragma once

#include <chrono>
#include <cstdio>
#include <format>
#include <mutex>
#include <set>
#include <string>

namespace hearth::serve {

/// One line on standard error, after the time in UTC.
template <typename... Args>
void log(std::format_string<Args...> message, Args&&... args) {
  std::string text = std::format(message, std::forward<Args>(args)...);
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  std::fputs(std::format("{:%FT%TZ} {}\n", now, text).c_str(), stderr);
}

/// For warnings about something that a client sends with every request.
class WarningLog {
 public:
  void once(const std::string& warning) {
    constexpr std::size_t kRemembered = 1000;
    const std::string text = warning.substr(0, 500);
    const std::scoped_lock lock(mutex_);
    if (seen_.size() == kRemembered) seen_.clear();
    if (seen_.insert(text).second) log("warning: {}", text);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> seen_;
};

}  // namespace hearth::serve
