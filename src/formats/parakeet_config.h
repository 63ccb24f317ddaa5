#pragma once

#include <filesystem>

#include "formats/parakeet_checkpoint.h"

namespace hearth::formats {

/// Reads config.json, with transformers' defaults for absent keys. Fails on any setting there, or in the feature
/// extractor's files, that Hearth's Parakeet does not follow.
ParakeetConfig read_parakeet_config(const std::filesystem::path& folder);

}  // namespace hearth::formats
