#pragma once

#include "speech/speech_cutter.h"

namespace hearth::speech {

/// Raises speech that is far quieter than the chunk's loudest. Whisper takes a distant speaker beside a near one for
/// background, and leaves those words out. Speech of ordinary range stays as it is.
void even_out_loudness(AudioChunk& chunk);

}  // namespace hearth::speech
