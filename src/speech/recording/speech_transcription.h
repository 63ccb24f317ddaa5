#pragma once

#include "speech/chunk_recognizer.h"

namespace hearth::speech {

/// Finds the speech in a recording, and has several chunks of it heard at once. Audio that proves to be longer than a
/// clip is batch work.
Transcript transcribe_speech(ChunkRecognizer& recognizer, media::AudioSource& audio, const TranscribeOptions& options,
                             WorkClass work_class);

}  // namespace hearth::speech
