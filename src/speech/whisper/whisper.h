#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "formats/whisper_checkpoint.h"
#include "graph/program.h"
#include "speech/frames.h"
#include "speech/traits.h"
#include "speech/whisper/short_window.h"
#include "speech/whisper/special_tokens.h"

namespace hearth::speech {

constexpr int kWindowFrames = 3000;
/// Half of the decoder's 448 positions are for new tokens, and the other half for earlier text and its marker.
constexpr int kMaxNewTokens = 224;
constexpr int kMaxPromptTokens = kMaxContextTokens;
/// Slots in the decoder's KV cache: one for each token of a search's input, and of each of its beams.
constexpr int kCacheSlots = kMaxPromptTokens + 5 + kMaxBeams * kMaxNewTokens;

/// A model on a device, with what the host needs to drive it.
struct Whisper {
  Whisper(const formats::WhisperCheckpoint& checkpoint, std::unique_ptr<graph::Program> loaded, Mapping surveyed,
          bool with_aligner);

  /// The text tokens' text, as valid UTF-8.
  std::string text_of(std::span<const int> tokens) const;
  /// The start token, then a multilingual model's language and task.
  std::vector<int> start_sequence(int language, bool translate) const;

  formats::WhisperConfig config;
  formats::Tokenizer tokenizer;
  SpecialTokens special;
  /// The tokens of sound effects and speaker tags.
  std::vector<int> non_speech_tokens;
  std::unique_ptr<graph::Program> program;
  Mapping survey_bytes;
  PaddingSurvey padding;
  bool has_aligner;
};

}  // namespace hearth::speech
