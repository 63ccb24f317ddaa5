#pragma once

#include <filesystem>

#include "formats/language/text_tokenizer.h"

namespace hearth::formats {

/// Hugging Face's tokenizer.json. A step that Hearth does not have is an error, since it would change the tokens.
TokenizerSpec read_tokenizer_json(const std::filesystem::path& path);

}  // namespace hearth::formats
