#pragma once

#include <span>

#include "hearth/transcript.h"
#include "speech/chunker.h"

namespace hearth::speech {

/// A model's word times count a pause into a word beside it. This takes each silence out of the words at the nearest
/// boundary, and then fits the segments to their words. `levels` are media::levels_of() the audio from `start` seconds
/// on.
void give_pauses_back(std::span<Segment> segments, std::span<const float> levels, double start);

/// The same for pauses that are not silent, but hold breath or noise: a word keeps only the stretch of `speech` that
/// has most of it. The frames count from `offset` seconds.
void trim_words_to_speech(Segment& segment, std::span<const FrameRange> speech, double offset);

}  // namespace hearth::speech
