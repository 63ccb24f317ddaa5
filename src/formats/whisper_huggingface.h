#pragma once

#include <filesystem>

#include "formats/whisper_checkpoint.h"

namespace hearth::formats {

/// Opens a folder as transformers saves it, or a safetensors file in one.
WhisperCheckpoint open_whisper_huggingface(const std::filesystem::path& path);

}  // namespace hearth::formats
