#pragma once

#include <span>

#include "speech/chunk_recognizer.h"

namespace hearth::speech {

/// The frame in the last third of the samples around which they are quietest.
int quietest_frame(std::span<const float> samples);

/// Has the recognizer hear all of the audio, without the voice detector. A clip is one chunk, and longer audio is cut
/// at the quietest moment before each chunk's limit.
Transcript transcribe_in_quiet_cuts(ChunkRecognizer& recognizer, media::AudioSource& audio,
                                    const TranscribeOptions& options, WorkClass work_class);

}  // namespace hearth::speech
