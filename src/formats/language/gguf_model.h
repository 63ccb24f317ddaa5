#pragma once

#include "formats/language/checkpoint.h"

namespace hearth::formats {

LanguageCheckpoint open_gguf_model(const std::filesystem::path& path);

}  // namespace hearth::formats
