#pragma once

#include "formats/whisper_checkpoint.h"
#include "graph/program.h"

namespace hearth::models {

/// The places of Whisper's graphs in its module.
enum WhisperGraph {
  /// Mel frames in; leaves each decoder layer's keys and values in the context.
  kWhisperEncoder,
  /// Tokens in; the selected rows' logits out.
  kWhisperDecoder,
  /// The encoder, with the rows after its first and its last layer as outputs. It needs no context.
  kWhisperSurvey,
  /// The decoder, with the alignment heads' scores as further outputs. Only there for word times.
  kWhisperAligner,
};

graph::Module build_whisper(const formats::WhisperCheckpoint& checkpoint, bool word_timestamps, int cache_slots);

}  // namespace hearth::models
