#pragma once

#include "formats/language/checkpoint.h"

namespace hearth::formats {

/// `weights` is the folder, or a safetensors file in it.
LanguageCheckpoint open_huggingface_model(const std::filesystem::path& folder, const std::filesystem::path& weights);

/// `path` is a config.json.
LanguageConfig read_huggingface_config(const std::filesystem::path& path);

}  // namespace hearth::formats
