#pragma once

#include <string_view>
#include <vector>

#include "hearth/transcript.h"
#include "speech/command_choice.h"
#include "speech/timed_token.h"

namespace hearth::speech {

/// What a recognizer heard in one chunk.
struct ChunkResult {
  /// Times are on the recording's clock, and words are there if the options ask for them. TranscriptBuilder drops
  /// segments without text or length, and clamps the times of the others.
  std::vector<Segment> segments;
  /// A code from languages(): the one requested, or a guess. Empty if the recognizer has none.
  std::string_view language;
  float language_probability = 1;
  /// If the language was detected: for the first of languages(), without the request's bias but for what that rules
  /// out.
  std::vector<float> language_logprobs;
  /// A quick attempt was doubtful, and was repeated in full.
  bool redone = false;
  /// Above 0, the model has so little faith in its text that the sound may have been noise. Each unit outweighs one of
  /// the voice detector's sure steps.
  float doubt = 0;
  /// TranscriptBuilder respells the segments by it.
  Verdict verdict;

  /// For a model that may stop early: the frame of the chunk at which its last segment ends. If enough speech follows,
  /// the rest becomes a chunk of its own. 0 means that the whole chunk is done.
  int stopped_at = 0;
  /// The model claimed that no speech follows, so it takes more speech to overrule it.
  bool claims_done = false;

  /// The model wrote a segment twice, and the result ends before the second time.
  bool repeats = false;

  /// A transducer now and then gives nothing but blanks for clear speech, and then hears it if it is cut differently.
  bool is_all_blanks = false;

  /// For ChunkRecognizer::settle(): everything that was decoded, even past the last segment.
  std::vector<TimedToken> tokens;
};

}  // namespace hearth::speech
