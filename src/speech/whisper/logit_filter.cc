#include "speech/whisper/logit_filter.h"

#include <algorithm>
#include <limits>

#include "speech/distribution.h"

namespace hearth::speech {
namespace {

constexpr float kBanned = -std::numeric_limits<float>::infinity();
constexpr int kLoneSpace = 220;
/// The first timestamp is at most 1 s.
constexpr int kOpeningTimestamps = 51;

void apply_timestamp_rules(const SpecialTokens& special, std::span<const int> sampled, std::span<float> logits) {
  const auto others = logits.first(special.first_timestamp);
  const auto times = logits.subspan(special.first_timestamp);
  logits[special.no_timestamps] = kBanned;
  if (sampled.empty()) {
    std::ranges::fill(others, kBanned);
    std::ranges::fill(times.subspan(kOpeningTimestamps), kBanned);
    return;
  }

  const bool after_time = special.is_timestamp(sampled.back());
  const bool after_closing_time = after_time && sampled.size() >= 2 && !special.is_timestamp(sampled.end()[-2]);
  if (after_closing_time) {
    std::ranges::fill(logits.first(special.end_of_text), kBanned);
  } else if (after_time) {
    std::ranges::fill(times, kBanned);
  }

  // Time moves on, except that a segment may open when the last one closed.
  const int latest = std::ranges::max(sampled) - special.first_timestamp;
  std::ranges::fill(times.first(std::max(0, after_closing_time ? latest : latest + 1)), kBanned);

  if (Distribution(times).log_total() > largest(others)) std::ranges::fill(others, kBanned);
}

}  // namespace

void LogitFilter::apply(std::span<const int> sampled, std::span<float> logits) const {
  if (sampled.empty()) logits[special.end_of_text] = logits[kLoneSpace] = kBanned;
  for (const int token : suppressed) logits[token] = kBanned;
  for (const int token : {special.translate, special.transcribe, special.start, special.start_of_language_model,
                          special.start_of_previous, special.no_speech}) {
    logits[token] = kBanned;
  }
  if (timestamps) apply_timestamp_rules(special, sampled, logits);
}

}  // namespace hearth::speech
