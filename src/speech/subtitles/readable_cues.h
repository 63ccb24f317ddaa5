#pragma once

#include <vector>

#include "hearth/transcript.h"
#include "speech/subtitles/cues.h"

namespace hearth::speech {

/// Cues that keep subtitlers' limits on lines, length, duration and gaps wherever the speech leaves room. All of a
/// passage's breaks are chosen together, by least cost. With `labels_speakers`, each turn starts with its speaker, as
/// in "[A]".
std::vector<Cue> make_readable_cues(const Transcript& transcript, bool labels_speakers);

}  // namespace hearth::speech
