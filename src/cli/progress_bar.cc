#include "cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <format>
#include <iostream>
#include <memory>

#include "base/text.h"
#include "cli/byte_size.h"

namespace hearth::cli {
namespace {

bool on_terminal() {
  static const bool terminal = ::isatty(STDERR_FILENO) != 0;
  return terminal;
}

int terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// At most the last `count` bytes, starting on a whole character.
std::string_view tail(std::string_view text, std::size_t count) {
  text.remove_prefix(text.size() - std::min(count, text.size()));
  while (!text.empty() && (text.front() & 0xC0) == 0x80) text.remove_prefix(1);
  return text;
}

}  // namespace

std::string progress_line(std::string_view label, std::optional<double> fraction, std::string_view detail,
                          int columns) {
  std::string line = replaced(printable(label), "\n", " ");
  if (fraction) {
    const double done = std::clamp(*fraction, 0.0, 1.0);
    const int width = std::min(columns / 4, 30);
    const auto filled = static_cast<int>(done * width);
    line += std::format(" [{}{}] {:3}%", std::string(filled, '='), std::string(width - filled, ' '),
                        static_cast<int>(done * 100));
  }
  if (!detail.empty()) line += std::format(" {}", detail);
  // The start of a long path says least. No character is wider than its bytes, so counting those is safe.
  return std::string(tail(line, columns));
}

void ProgressBar::update(std::string_view label, std::optional<double> fraction, std::string_view detail) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal() || (drawn_at_ && now - *drawn_at_ < std::chrono::milliseconds(100))) return;
  drawn_at_ = now;
  // Writing in the last column would wrap the line on some terminals.
  std::cerr << std::format("\r{}\x1b[K", progress_line(label, fraction, detail, terminal_columns() - 1));
}

void ProgressBar::clear() {
  if (drawn_at_) std::fputs("\r\x1b[K", stderr);
  drawn_at_.reset();
}

std::function<void(const DownloadProgress&)> download_reporter() {
  if (on_terminal()) {
    return [bar = std::make_shared<ProgressBar>()](const DownloadProgress& progress) {
      if (progress.bytes_done >= progress.bytes_total) return bar->clear();
      bar->update(progress.file, static_cast<double>(progress.bytes_done) / static_cast<double>(progress.bytes_total),
                  std::format("{} of {}", byte_size(progress.bytes_done), byte_size(progress.bytes_total)));
    };
  }
  return [announced = std::string()](const DownloadProgress& progress) mutable {
    constexpr std::uint64_t kLarge = 10'000'000;
    if (progress.bytes_total < kLarge || progress.file == announced) return;
    announced = progress.file;
    std::cerr << std::format("Downloading {} ({})\n", printable(progress.file), byte_size(progress.bytes_total));
  };
}

}  // namespace hearth::cli
