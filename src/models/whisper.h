#pragma once

#include "formats/whisper_checkpoint.h"
#include "graph/program.h"
#include "models/input_names.h"

namespace hearth::models {

/// Optional, for a short window: the log of how many rows each of the encoder's rows counts as when attended to.
constexpr const char* kLogCounts = "log_counts";

/// The places of Whisper's graphs in its module.
enum WhisperGraph {
  /// Takes mel frames as kFeatures, and fills the context's cross caches. A short window also binds kPositions,
  /// kLogCounts, and replacements for the first layer's output, all with a row for every second frame.
  kWhisperEncoder,
  /// Takes kTokens, and gives the logits of kSelectedRows.
  kWhisperDecoder,
  /// The encoder, with the rows after its first and its last layer as outputs. It needs no context.
  kWhisperSurvey,
  /// The decoder, with the alignment heads' scores as further outputs. Only there for word times.
  kWhisperAligner,
  /// As much of the decoder as gives the scores of formats::character_heads(), which are its only outputs. It comes
  /// with
  /// the aligner.
  kWhisperCharacterAligner,
};

graph::Module build_whisper(const formats::WhisperCheckpoint& checkpoint, bool word_timestamps, int cache_slots);

}  // namespace hearth::models
