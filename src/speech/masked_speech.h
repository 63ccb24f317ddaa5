#pragma once

#include <span>
#include <vector>

namespace hearth::speech {

/// Finds speech that the voice detector misses under music or distortion. The detector is then sure of a few words, and
/// only flickers during the rest. So a stretch counts as speech if it is as loud as sure speech nearby, and has such
/// flickers. Steps are the detector's.
class MaskedSpeech {
 public:
  /// Takes samples, and the probabilities of the steps that they complete. Gives earlier steps' probabilities, mended.
  std::vector<float> push(std::span<const float> samples, std::span<const float> probabilities);
  /// Gives the remaining steps'.
  std::vector<float> finish();

 private:
  struct Step {
    float probability;
    float power;
  };

  std::vector<float> mend_up_to(std::size_t end);
  bool is_masked(std::size_t index) const;
  std::span<const Step> around(std::size_t index, std::size_t reach) const;

  /// The samples of the step that is not yet whole.
  std::vector<float> unjudged_;
  std::vector<Step> steps_;
  std::size_t next_ = 0;
};

}  // namespace hearth::speech
