#pragma once

#include <string>
#include <vector>

#include "hearth/transcribe_options.h"
#include "media/audio_file.h"

namespace hearth::speech {

/// As in "track 2 (fra, Director's cut)". It is valid UTF-8, on one line.
std::string track_label(const media::AudioFile& file, int track);

/// Indices of the tracks that TranscribeOptions::track names. Throws media::NoSuchAudio if the file lacks one.
std::vector<int> named_tracks(const media::AudioFile& file, const TranscribeOptions& options);

/// All of the tracks, from the one most likely wanted: by the options' language, and then by the file's own flags.
std::vector<int> tracks_by_preference(const media::AudioFile& file, const TranscribeOptions& options);

}  // namespace hearth::speech
