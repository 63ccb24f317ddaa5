#pragma once

#include "formats/parakeet_checkpoint.h"
#include "graph/program.h"
#include "models/input_names.h"

namespace hearth::models {

/// Mel frames, of 10 ms, in one of the encoder's frames.
constexpr int kParakeetSubsampling = 8;
/// The most frames that the encoder takes in one sequence: 30.72 s. The position keys are computed up to this length.
constexpr int kParakeetMaxFrames = 384;

/// The joint network's inputs: a row of the encoder's output, and one of the predictor's.
constexpr const char* kEncoded = "encoded";
constexpr const char* kPredicted = "predicted";

/// The places of Parakeet's graphs in its module. A CTC model has only the first.
enum ParakeetGraph {
  /// Takes mel frames as kFeatures, and needs no context. It gives each frame's logits for CTC, or its kEncoded for
  /// TDT.
  kParakeetEncoder,
  /// Takes kTokens, and gives their kPredicted. Its LSTM's state is in the context.
  kParakeetPredictor,
  /// Gives the logits of the tokens, and then those of the durations.
  kParakeetJoint,
};

graph::Module build_parakeet(const formats::ParakeetCheckpoint& checkpoint);

}  // namespace hearth::models
