#pragma once

#include <nlohmann/json.hpp>

#include "formats/language/checkpoint.h"

// llama.cpp keeps a model's vision tower and projector in a second file, with "mmproj" in its name.

namespace hearth::formats {

/// Those that Hearth's own engine runs, or all.
enum class Projectors { own, any };

/// The file beside the model whose projector fits it. `metadata` is the model's.
std::optional<std::filesystem::path> find_projector(const std::filesystem::path& model, const nlohmann::json& metadata,
                                                    Projectors among);

/// Gives the checkpoint its vision, unless its tokenizer has no tokens for images.
void add_projector(const std::filesystem::path& path, LanguageCheckpoint& checkpoint);

}  // namespace hearth::formats
