#pragma once

#include <cstdint>

#include "hearth/model_options.h"
#include "speech/scheduler.h"
#include "speech/whisper.h"

namespace hearth::api {

/// What a SpeechModel is inside, for the parts of Hearth that need more of it than the public API shows.
struct SpeechEngine {
  explicit SpeechEngine(speech::Whisper loaded) : whisper(std::move(loaded)) {}

  speech::Whisper whisper;
  speech::Scheduler scheduler{whisper};
};

/// Too small for a device or for threads: it runs on its caller's, beside the model's work.
const graph::Program& voice_activity_model();

/// Bytes that an engine takes on a long recording, with its weights.
std::uint64_t expected_memory(const formats::WhisperCheckpoint& checkpoint, Precision precision);

}  // namespace hearth::api
