#pragma once

#include <filesystem>
#include <string>

namespace hearth::cli {

/// Failures are OptionErrors.
std::string read_bytes(const std::filesystem::path& path);

/// A file that a user wrote, with "\n" for every line end and no byte order mark.
std::string read_text(const std::filesystem::path& path);

}  // namespace hearth::cli
