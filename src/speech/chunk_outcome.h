#pragma once

#include <optional>

#include "speech/chunk_recognizer.h"
#include "speech/speech_cutter.h"

// What files and live audio both do with a chunk and its result.

namespace hearth::speech {

/// A request with what follows from the chunk, in a recording that is heard from `offset` seconds on.
ChunkRequest request_for(const AudioChunk& chunk, double offset, WorkClass work_class);

/// The part of a chunk whose speech the model did not get to.
std::optional<AudioChunk> remainder_of(const AudioChunk& chunk, const ChunkResult& result);

/// A clatter can pass the voice detector, and a model then makes a few words of it. Neither is sure of it.
bool is_noise(const Chunk& chunk, const ChunkResult& result);

}  // namespace hearth::speech
