#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "hearth/transcript.h"
#include "serve/refusal.h"

namespace hearth::serve {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// What one transcription or reply cost.
struct Usage {
  double audio_seconds = 0;
  /// From when the audio or the prompt was all there: to the first text, and to the last.
  double first_text_seconds = 0;
  double seconds = 0;
  std::int64_t prompt_tokens = 0;
  std::int64_t cached_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t windows = 0;
  std::int64_t redone_windows = 0;
};

/// What the log and the metrics keep of a request. It holds nothing that a client wrote or said.
struct RequestRecord {
  void fail(const Refusal& refusal);

  std::string peer;
  std::string route;
  int status = 200;
  std::string model;
  std::string note;
  Usage usage;
  Clock::time_point start = Clock::now();
};

class Telemetry {
 public:
  struct Totals {
    std::int64_t count = 0;
    Usage last;
    Usage total;
  };

  void count_request(const RequestRecord& record);
  /// Counts it, and writes its line in the log.
  void add_request(const RequestRecord& record);
  void add_usage(const Usage& usage);

  Totals totals() const;
  /// In Prometheus's text format.
  std::string metrics() const;

 private:
  static constexpr std::array kBucketSeconds = {0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0};

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, std::int64_t> requests_;
  std::array<std::int64_t, kBucketSeconds.size()> buckets_{};
  Totals totals_;
};

/// One metric without labels, in Prometheus's text format. A name that ends in "_total" is a counter.
std::string metric(std::string_view name, std::string_view help, double value);

}  // namespace hearth::serve
