#include "serve/log.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "base/text.h"

namespace hearth::serve {
namespace {

std::atomic<std::uint64_t> dropped_lines = 0;

/// A pipe that has any room takes PIPE_BUF bytes at once, so this never waits for the reader.
bool write_without_waiting(const std::string& text) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const std::string line = std::format("{:%FT%TZ} {}", now, text).substr(0, PIPE_BUF - 1) + '\n';
  pollfd output{STDERR_FILENO, POLLOUT, 0};
  return ::poll(&output, 1, 0) > 0 && ::write(STDERR_FILENO, line.data(), line.size()) > 0;
}

}  // namespace

void log_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  static std::mutex mutex;
  static std::uint64_t reported = 0;
  const std::scoped_lock lock(mutex);
  if (const std::uint64_t lost = dropped_lines - reported; lost > 0) {
    if (write_without_waiting(std::format("warning: {} lines were dropped, since the log was not being read", lost)))
      reported += lost;
  }
  if (!write_without_waiting(printable(text))) ++dropped_lines;
}

std::uint64_t dropped_log_lines() { return dropped_lines; }

}  // namespace hearth::serve
