#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "hearth/model_options.h"

namespace hearth::cli {

/// One line on standard error that is redrawn in place. It draws nothing unless that is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// Cheap to call often. Without a `fraction`, as for a pipe of unknown length, it shows only the texts.
  void update(std::string_view label, std::optional<double> fraction, std::string_view detail);
  /// Call this before printing anything else. The next update draws the bar again.
  void clear();

 private:
  std::optional<std::chrono::steady_clock::time_point> drawn_at_;
};

/// The bar's text, at most `columns` characters long.
std::string progress_line(std::string_view label, std::optional<double> fraction, std::string_view detail, int columns);

/// Shows downloads: a bar on a terminal, and elsewhere one line for each large file.
std::function<void(const DownloadProgress&)> download_reporter();

}  // namespace hearth::cli
