#pragma once

#include "hearth/transcribe_options.h"
#include "media/audio_source.h"
#include "speech/scheduler.h"

namespace hearth::speech {

/// `vad` is the voice activity model.
Transcript transcribe(Scheduler& scheduler, const graph::Program& vad, media::AudioSource& audio,
                      const TranscribeOptions& options);

}  // namespace hearth::speech
