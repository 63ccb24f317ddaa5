#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "speech/voice_detector.h"

namespace hearth::speech {

struct TurnRules {
  /// A step is speech if it reaches both.
  float min_probability = 0.5F;
  float min_rms = 0;
  /// Audio kept before a turn's speech, and the silence that ends it.
  int prefix_ms = 300;
  int silence_ms = 500;

  bool operator==(const TurnRules&) const = default;
};

/// Some of one turn's audio. The first piece has its start, and the last its end, from the start of the stream.
struct TurnPiece {
  std::optional<std::int64_t> start_ms;
  std::vector<float> samples;
  std::optional<std::int64_t> end_ms;
};

/// Divides a conversation's audio into turns, and drops the silence between them.
class TurnDetector {
 public:
  TurnDetector(const graph::Program& vad, const TurnRules& rules) : detector_(vad), rules_(rules) {}

  std::vector<TurnPiece> push(std::span<const float> samples);
  /// The audio that no piece has had and a turn might have needed. The detector is spent after this.
  std::vector<float> take_held() { return std::move(held_); }

 private:
  bool is_speech(float probability, std::span<const float> step) const;

  VoiceDetector detector_;
  TurnRules rules_;
  std::vector<float> held_;
  /// Where `held_` starts in the stream, and how much of it has been judged.
  std::int64_t first_held_ = 0;
  std::int64_t judged_ = 0;
  bool in_turn_ = false;
  /// Steps in a row that were speech outside a turn, or were not within one.
  int contrary_steps_ = 0;
};

}  // namespace hearth::speech
