#pragma once

#include <filesystem>
#include <string_view>

namespace hearth::hub {

/// Whether `text` has the form of one of the hub's digests: a SHA-256, or git's SHA-1 of a blob.
bool is_digest(std::string_view text);

/// Whether the file exists and has this digest, whose length tells its kind.
bool has_digest(const std::filesystem::path& path, std::string_view digest);

}  // namespace hearth::hub
