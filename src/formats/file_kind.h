#pragma once

#include <filesystem>
#include <string_view>

namespace hearth::formats {

/// True also for a broken link or a path that cannot be examined, so that opening it reports the cause.
bool is_present(const std::filesystem::path& path);
bool is_folder(const std::filesystem::path& path);

bool starts_like_ggml(std::string_view content);
bool starts_like_gguf(std::string_view content);
bool starts_like_safetensors(std::string_view content);

/// Fails, saying what the file is, if it is one of the things that people mistake for a part of a model.
void reject_foreign_file(const std::filesystem::path& path, std::string_view content);

}  // namespace hearth::formats
