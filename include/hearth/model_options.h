#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace hearth {

enum class Precision {
  int8,  ///< 8-bit products: the fast default. A GGUF file's weights of 4 to 6 bits stay as they are.
  f32,   ///< The reference that int8 is tested against.
  int4,  ///< int8 with 4-bit weights: half the memory, and less accurate. Only on the CPU.
  f16,   ///< 16-bit weights. On every device but the CPU.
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
  /// A name that `hearth devices` lists. Language models run only on "cpu".
  std::string device = "auto";
  Precision precision = Precision::int8;
  /// 0 uses the cores that affinity and cgroup quotas allow.
  int threads = 0;
  /// Whether transcriptions may ask for word times.
  bool word_timestamps = true;
  std::function<void(const DownloadProgress&)> on_download;
  /// Told when loading carries on in a lesser way, as when the packed weights cannot be cached.
  std::function<void(const std::string&)> on_warning;

  // The next three are for language models.

  /// The most tokens in a prompt and its reply. 0 is the model's own limit, up to 32,768.
  int context_length = 0;
  /// Room for the keys and values of all requests, and of prefixes kept for reuse. 0 is what fits in 512 MB. It is
  /// never less than the context length.
  int cache_tokens = 0;
  /// int8 or f32. By default int8, unless `precision` is f32 or the model's keys have a bias, as Qwen2's do.
  std::optional<Precision> cache_precision;

  /// Pads every run to one of a few fixed sizes, as an NPU always does. Only for OpenVINO's devices.
  bool static_shapes = false;
};

}  // namespace hearth
