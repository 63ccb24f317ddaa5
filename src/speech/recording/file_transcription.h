#pragma once

#include "media/audio_file.h"
#include "speech/recognizer.h"

namespace hearth::speech {

/// Transcribes the track, the channel or the speakers that the options choose. The transcript's notes say what was
/// chosen for the caller, and why there is no text if there is none.
Transcript transcribe_file(Recognizer& recognizer, media::AudioFile& file, const TranscribeOptions& options,
                           WorkClass work_class);

}  // namespace hearth::speech
