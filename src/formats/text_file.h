#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace hearth::formats {

/// Failures are OptionErrors.
std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes = SIZE_MAX);

/// A file that a user wrote, with "\n" for every line end and no byte order mark.
std::string read_text(const std::filesystem::path& path, std::size_t max_bytes = SIZE_MAX);

}  // namespace hearth::formats
