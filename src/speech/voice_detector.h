#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "graph/program.h"
#include "models/silero_vad.h"

namespace hearth::speech {

/// Samples that one judgement covers: 32 ms.
constexpr int kVoiceStep = 512;
/// This many steps fill the rows of one matmul in the later layers, and keep all activations in the L2 cache.
constexpr std::size_t kVoiceStepsPerRun = 48;

/// Gives the probability of speech for each step of a stream. It does not depend on how the stream is divided.
class VoiceDetector {
 public:
  /// Quiet audio is raised first, unless `adjust_gain` is off.
  explicit VoiceDetector(const graph::Program& vad, bool adjust_gain = true);

  /// One probability for each step that these samples complete.
  std::vector<float> push(std::span<const float> samples);

 private:
  static constexpr int kOverlap = 64;

  void frame_step();
  void judge_steps(std::vector<float>& probabilities);

  std::unique_ptr<graph::Runner> runner_;
  std::unique_ptr<graph::Context> context_;
  bool adjust_gain_;
  float level_ = 0;
  /// The end of the last step, this step, and room to mirror its end.
  std::array<float, kOverlap + kVoiceStep + kOverlap> step_{};
  int filled_ = 0;
  std::vector<float> frames_;
  std::vector<graph::Sequence> steps_;
};

}  // namespace hearth::speech
