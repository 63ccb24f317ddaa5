#pragma once

#include "media/audio_source.h"
#include "speech/whisper/worker.h"

namespace hearth::speech {

/// Whisper's own walk through a recording: each window starts where the last one's text ended, and is prompted with
/// that text. `language` is a code, or empty to detect it.
Transcript transcribe_in_sequence(const Whisper& whisper, WhisperScheduler& scheduler, media::AudioSource& audio,
                                  const TranscribeOptions& options, std::string_view language, WorkClass work_class);

}  // namespace hearth::speech
