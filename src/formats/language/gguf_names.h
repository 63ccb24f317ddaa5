#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What llama.cpp's conventions say in the name of a GGUF file.

namespace hearth::formats {

/// All parts of the model that this file belongs to, in order. A file that is not split is its only part.
std::vector<std::string> gguf_parts(const std::string& path);

/// Whether the file is a model's vision tower: an "mmproj" file.
bool is_projector_name(std::string_view path);

/// Whether this is a quantisation as names spell it, such as "Q4_K_M", "ud-q4_k_xl" or "F16".
bool is_quantisation(std::string_view text);

/// The quantisation that the name gives, in capitals. Empty if it gives none.
std::string quantisation_in_name(const std::string& path);

/// Of these projectors, the one that is named most like the model, and of such the one in F16.
std::optional<std::string> closest_projector(const std::vector<std::string>& projectors, std::string_view model);

}  // namespace hearth::formats
