#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace hearth::relay {

/// A program that ends when this object does, and with this process however that ends.
class Child {
 public:
  /// `command[0]` is a path, whose folder leads LD_LIBRARY_PATH. `on_death` hears of an end that was not asked for.
  Child(std::vector<std::string> command, std::function<void(const std::string&)> on_death);

  pid_t pid() const { return pid_; }
  /// If it ends within that time: its exit code or signal, and the last lines that it wrote.
  std::optional<std::string> death(std::chrono::milliseconds patience) const;

 private:
  pid_t pid_ = 0;
  std::shared_future<std::string> death_;
  std::jthread parent_;
};

}  // namespace hearth::relay
