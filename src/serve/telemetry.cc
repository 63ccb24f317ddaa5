#include "serve/telemetry.h"

#include "serve/log.h"

namespace hearth::serve {
namespace {

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return std::format("# HELP hearth_{0} {1}\n# TYPE hearth_{0} {2}\n", name, help, type);
}

}  // namespace

std::string metric(std::string_view name, std::string_view help, double value) {
  return heading(name, name.ends_with("_total") ? "counter" : "gauge", help) +
         std::format("hearth_{} {}\n", name, value);
}

void RequestRecord::fail(const Refusal& refusal) {
  status = refusal.fault.status;
  // Only the server's own faults are spelt out: a client's may quote what it sent.
  note = status >= 500 ? refusal.what() : refusal.fault.code;
}

void Telemetry::add_request(const RequestRecord& record) {
  std::string details;
  if (!record.model.empty()) details += " model=" + record.model;
  if (const Usage& usage = record.usage; usage.audio_seconds > 0) {
    details += std::format(" audio={:.1f}s wait={:.0f}ms", usage.audio_seconds, 1000 * usage.seconds);
  }
  if (const Usage& usage = record.usage; usage.prompt_tokens > 0) {
    details +=
        std::format(" prompt={} cached={} reply={}", usage.prompt_tokens, usage.cached_tokens, usage.output_tokens);
  }
  if (!record.note.empty()) details += std::format(" ({})", record.note);
  log("{} {} {} {:.0f}ms{}", record.peer, record.route, record.status, 1000 * seconds_since(record.start), details);
  count_request(record);
}

void Telemetry::count_request(const RequestRecord& record) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{record.route, record.status}];
}

void Telemetry::add_usage(const Usage& usage) {
  const std::scoped_lock lock(mutex_);
  auto& [count, last, total] = totals_;
  ++count;
  last = usage;
  total.audio_seconds += usage.audio_seconds;
  total.seconds += usage.seconds;
  total.prompt_tokens += usage.prompt_tokens;
  total.cached_tokens += usage.cached_tokens;
  total.output_tokens += usage.output_tokens;
  total.windows += usage.windows;
  total.redone_windows += usage.redone_windows;
  for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += usage.seconds <= kBucketSeconds[i] ? 1 : 0;
}

Telemetry::Totals Telemetry::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

std::string Telemetry::metrics() const {
  const std::scoped_lock lock(mutex_);
  const auto& [count, last, total] = totals_;
  std::string text = heading("requests_total", "counter", "Finished requests. Status 499 is a client that left.");
  for (const auto& [key, requests] : requests_) {
    text += std::format("hearth_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", key.first, key.second, requests);
  }
  text += heading("wait_seconds", "histogram", "From the end of a request's audio or prompt to the end of its text.");
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    text += std::format("hearth_wait_seconds_bucket{{le=\"{}\"}} {}\n", kBucketSeconds[i], buckets_[i]);
  }
  text += std::format("hearth_wait_seconds_bucket{{le=\"+Inf\"}} {}\n", count);
  text += std::format("hearth_wait_seconds_sum {}\nhearth_wait_seconds_count {}\n", total.seconds, count);
  return text + metric("audio_seconds_total", "Audio transcribed.", total.audio_seconds) +
         metric("prompt_tokens_total", "Tokens in the prompts.", total.prompt_tokens) +
         metric("cached_tokens_total", "Those that came from the cache.", total.cached_tokens) +
         metric("output_tokens_total", "Tokens in the transcripts and replies.", total.output_tokens) +
         metric("windows_total", "Windows that a model heard.", total.windows) +
         metric("redone_windows_total", "Short windows that were redone in full.", total.redone_windows);
}

}  // namespace hearth::serve
