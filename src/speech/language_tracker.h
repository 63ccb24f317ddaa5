#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace hearth::speech {

/// What a model makes of the language of one stretch of speech.
struct LanguageEvidence {
  /// As in ChunkResult. Empty says nothing.
  std::vector<float> logprobs;
  std::int64_t speech_frames = 0;
  std::int64_t pause_before = 0;
};

/// The code of the language with the highest of these.
std::string_view likeliest_language(std::span<const float> logprobs);

/// Follows the language through a recording. A change has a price, and a few words count for little, so that neither an
/// opening word nor a borrowed one decides.
class LanguageTracker {
 public:
  /// Speech of this many frames counts in full.
  static constexpr std::int64_t kEnoughFrames = 400;

  /// No candidates allow any language.
  explicit LanguageTracker(std::span<const std::string_view> candidates);

  /// Empty at first.
  std::string_view current() const { return current_; }
  /// For ChunkRequest: makes a model choose as decide() would for this much speech, without any after it.
  std::vector<float> bias(std::int64_t speech_frames) const;
  /// The likeliest languages of stretches that follow those already settled.
  std::vector<std::string_view> decide(std::span<const LanguageEvidence> stretches) const;
  void settle(std::string_view language, std::int64_t speech_frames);

 private:
  /// 0 for each language that is allowed, and -infinity for the others.
  std::vector<float> allowed_;
  std::string_view current_;
  std::int64_t settled_frames_ = 0;
};

}  // namespace hearth::speech
