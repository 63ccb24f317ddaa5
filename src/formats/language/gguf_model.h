#pragma once

#include "formats/language/checkpoint.h"
#include "formats/language/gguf.h"

namespace hearth::formats {

/// Throws UnsupportedModel where open_gguf_model would. It needs no vocabulary, and so is quick.
void check_gguf_support(const Gguf& gguf, const std::string& file);

LanguageCheckpoint open_gguf_model(const std::filesystem::path& path);

}  // namespace hearth::formats
