#pragma once

#include "media/audio_source.h"
#include "speech/whisper/worker.h"

namespace hearth::speech {

/// Whisper's own walk through a recording: each window starts where the last one's text ended, and is prompted with
/// that text. Unless there is just one of `candidates`, the first window decides the language.
Transcript transcribe_in_sequence(const Whisper& whisper, WhisperScheduler& scheduler, media::AudioSource& audio,
                                  const TranscribeOptions& options, std::span<const std::string_view> candidates,
                                  WorkClass work_class);

}  // namespace hearth::speech
