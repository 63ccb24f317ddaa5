#pragma once

#include "graph/program.h"
#include "models/input_names.h"

namespace hearth::models {

/// Silero VAD judges 512 samples at a time, as 4 frames of 256.
constexpr int kVadFrames = 4;
constexpr int kVadFrameSamples = 256;

/// One graph, from weights built into the program. Each sequence is one step's frames as kFeatures, and gives one
/// logit of speech. The steps of a stream share a context.
graph::Module build_silero_vad();

}  // namespace hearth::models
