#pragma once

#include <cstdint>

#include "media/audio_source.h"

namespace hearth::speech {

// Positions in a recording are counted in frames of 10 ms.
constexpr int kFramesPerSecond = 100;
constexpr int kSamplesPerFrame = media::kSampleRate / kFramesPerSecond;
/// The most audio that a recognizer is given at once. A recording that is shorter than this is a clip.
constexpr int kMaxChunkFrames = 3000;

constexpr double seconds_of(std::int64_t frames) { return static_cast<double>(frames) / kFramesPerSecond; }

}  // namespace hearth::speech
