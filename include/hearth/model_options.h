#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace hearth {

enum class Precision {
  int8,  ///< 8-bit products: the fast default.
  f32,   ///< The reference that int8 is tested against.
};

struct DownloadProgress {
  std::string file;
  std::uint64_t bytes_done = 0;
  std::uint64_t bytes_total = 0;
  /// Which of the model's files this is, from 1.
  int file_number = 1;
  int file_count = 1;
};

struct ModelOptions {
  std::string device = "auto";
  Precision precision = Precision::int8;
  /// 0 uses the cores that affinity and cgroup quotas allow.
  int threads = 0;
  /// Whether transcriptions may ask for word times.
  bool word_timestamps = true;
  std::function<void(const DownloadProgress&)> on_download;
  /// Told when loading carries on in a lesser way, as when the packed weights cannot be cached.
  std::function<void(const std::string&)> on_warning;
};

}  // namespace hearth
