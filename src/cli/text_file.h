#pragma once

#include <filesystem>
#include <string>

namespace hearth::cli {

/// A file that a user wrote, with "\n" for every line end and no byte order mark. Failures are OptionErrors.
std::string read_text(const std::filesystem::path& path);

}  // namespace hearth::cli
