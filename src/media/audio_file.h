#pragma once

#include <filesystem>
#include <memory>

#include "media/audio_source.h"
#include "media/open_file.h"

namespace hearth::media {

/// Decodes any audio or video that FFmpeg reads, as a stream. `path` may be a pipe, and "-" is standard input.
///
/// Errors name the file. That it is truncated or badly damaged shows only at its end, so read() throws those.
std::unique_ptr<AudioSource> open_audio_file(const std::filesystem::path& path);
std::unique_ptr<AudioSource> open_audio_file(OpenFile file);

}  // namespace hearth::media
