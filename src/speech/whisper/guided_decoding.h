#pragma once

#include <vector>

#include "speech/guided_search.h"
#include "speech/whisper/search.h"
#include "speech/whisper/whisper.h"

namespace hearth::speech {

/// Drives a GuidedSearch with Whisper's decoder, as a Search is driven.
class GuidedDecoding {
 public:
  /// `first_logits` are those after the input, and have been filtered.
  GuidedDecoding(const Whisper& whisper, const SearchSettings& settings, Guide guide, std::vector<float> first_logits);

  /// What the decoder takes next. Empty once the search is over.
  std::span<const Hypothesis> live() const { return live_; }
  /// Takes the filtered logits of each live hypothesis, and changes them.
  void advance(std::span<const std::span<float>> logits);
  const GuidedSearch& search() const { return search_; }

 private:
  void start_pass();
  void pool_timestamps(std::span<float> logits) const;

  const SpecialTokens& special_;
  GuidedSearch search_;
  Hypothesis input_;
  std::vector<float> first_logits_;
  int next_slot_ = 0;
  std::vector<Hypothesis> live_;
};

}  // namespace hearth::speech
