#pragma once

#include "media/audio_file.h"
#include "speech/recognizer.h"

namespace hearth::speech {

/// Transcribes each speaker's channel or track by itself, and merges the segments by their starts. Throws
/// media::NoSuchAudio if the file does not keep speakers apart.
Transcript transcribe_speakers(Recognizer& recognizer, media::AudioFile& file, const TranscribeOptions& options,
                               WorkClass work_class);

}  // namespace hearth::speech
