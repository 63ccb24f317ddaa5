#pragma once

#include "formats/language/checkpoint.h"

namespace hearth::formats {

LanguageCheckpoint open_gguf_model(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file);

}  // namespace hearth::formats
