#pragma once

#include "hearth/transcribe_options.h"
#include "media/audio_source.h"
#include "speech/scheduler.h"

namespace hearth::speech {

Transcript transcribe(Scheduler& scheduler, media::AudioSource& audio, const TranscribeOptions& options);

}  // namespace hearth::speech
