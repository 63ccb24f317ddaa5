#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/text.h"
#include "hearth/transcribe_options.h"
#include "speech/whisper/whisper.h"

namespace hearth::speech {

/// The text that the next window is told came before it.
class PromptHistory {
 public:
  PromptHistory(const Whisper& whisper, const TranscribeOptions& options) : limit_(options.max_context) {
    const std::string prompt = trim(options.prompt);
    if (prompt.empty()) return;
    std::vector<int>& start = options.carry_prompt ? carried_ : recent_;
    start = whisper.tokenizer.encode(" " + std::string(prompt));
    keep_last(start, kMaxPromptTokens);
  }

  std::vector<int> prompt() const {
    std::vector<int> tokens = carried_;
    tokens.insert(tokens.end(), recent_.begin(), recent_.end());
    return tokens;
  }

  /// Text from a hot attempt is likely wrong, and would lead the next window astray.
  void add(std::span<const Segment> segments, float temperature) {
    constexpr float kHottestTrusted = 0.5F;
    for (const Segment& segment : segments) recent_.insert(recent_.end(), segment.tokens.begin(), segment.tokens.end());
    const auto room = std::min<std::ptrdiff_t>(limit_, kMaxPromptTokens - std::ssize(carried_));
    keep_last(recent_, temperature > kHottestTrusted ? 0 : room);
  }

 private:
  static void keep_last(std::vector<int>& tokens, std::ptrdiff_t count) {
    tokens.erase(tokens.begin(), tokens.end() - std::min(count, std::ssize(tokens)));
  }

  int limit_;
  std::vector<int> carried_;
  std::vector<int> recent_;
};

}  // namespace hearth::speech
