#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace hearth {

/// A program that ends when this object does, and with this process however that ends.
class Child {
 public:
  struct Options {
    /// Hears of an end that was not asked for. It may be empty.
    std::function<void(const std::string&)> on_death;
    /// Unless it is empty, it ends LD_LIBRARY_PATH.
    std::filesystem::path library_folder;
    /// A descriptor that stays open in the program, under the same number.
    std::optional<int> shared_descriptor;
  };

  /// `command[0]` is a path, whose folder leads LD_LIBRARY_PATH. A program that cannot be run is an Error.
  Child(std::vector<std::string> command, Options options);

  pid_t pid() const { return pid_; }
  /// If it ends within that time: its exit code or signal, and the last lines that it wrote.
  std::optional<std::string> death(std::chrono::milliseconds patience) const;

 private:
  pid_t pid_ = 0;
  std::shared_future<std::string> death_;
  std::jthread parent_;
};

}  // namespace hearth
