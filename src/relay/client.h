#pragma once

#include "hearth/error.h"
#include "hearth/transcribe_options.h"
#include "relay/wav_file.h"

// Speaks to a whisper-server on the loopback interface.

namespace hearth::relay {

/// A whisper-server that did not start, died or answered with an error.
class ChildError : public Error {
 public:
  using Error::Error;
};

/// A port that nothing listens on just now.
int free_port();

bool is_healthy(int port);

/// `audio` starts at the options' offset. `language` is a code, or "auto". Of the callbacks it uses `should_cancel`.
Transcript request_transcript(int port, const WavFile& audio, const TranscribeOptions& options,
                              std::string_view language);

}  // namespace hearth::relay
