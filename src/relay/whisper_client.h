#pragma once

#include "hearth/transcribe_options.h"
#include "relay/wav_file.h"

// Speaks to a whisper-server on the loopback interface.

namespace hearth::relay {

/// `audio` starts at the options' offset. `language` is a code, or "auto". Of the callbacks it uses `should_cancel`.
Transcript request_transcript(int port, const WavFile& audio, const TranscribeOptions& options,
                              std::string_view language);

}  // namespace hearth::relay
