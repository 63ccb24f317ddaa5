#pragma once

#include <span>
#include <string_view>

#include "hearth/transcript.h"
#include "speech/whisper/token_timing.h"
#include "speech/whisper/whisper.h"

namespace hearth::speech {

struct WordSetting {
  /// A code, such as "ja".
  std::string_view language;
  double window_start = 0;
  /// When the last word before this window ended.
  double last_speech_end = 0;
};

/// Gives the segments of one window their words. `timing` covers their text tokens. If it is the reference, the
/// segments' ends are moved to fit; otherwise that is left to give_pauses_back().
void add_words(const Whisper& whisper, const TokenTiming& timing, const WordSetting& setting,
               std::span<Segment> segments);

}  // namespace hearth::speech
