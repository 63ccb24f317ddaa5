#pragma once

#include "speech/chunk_result.h"
#include "speech/whisper/window_job.h"

namespace hearth::speech {

/// Turns a window's tokens into timed text. The window starts at frame `seek` of the recording, and the transcript
/// before it ends at `previous_end` seconds. Word times need the `levels` of the window's audio.
ChunkResult window_text(const Whisper& whisper, const WindowResult& window, std::int64_t seek, double previous_end,
                        bool translated, std::span<const float> levels);

}  // namespace hearth::speech
