#pragma once

#include <filesystem>
#include <memory>

#include "base/mapping.h"
#include "formats/whisper_checkpoint.h"

namespace hearth::formats {

/// Opens whisper.cpp's .bin format. `file` maps `path`, and starts like a ggml file.
WhisperCheckpoint open_whisper_ggml(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file);

}  // namespace hearth::formats
