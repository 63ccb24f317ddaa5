#pragma once

#include <memory>
#include <optional>

#include "media/audio_source.h"
#include "media/demuxer.h"

namespace hearth::media {

/// Decodes the track that `demuxer` has selected, with silence wherever a player has none of it. `bytes` are the
/// demuxer's.
std::unique_ptr<AudioSource> decode_track(std::shared_ptr<ByteSource> bytes, std::unique_ptr<Demuxer> demuxer,
                                          std::optional<int> channel);

}  // namespace hearth::media
