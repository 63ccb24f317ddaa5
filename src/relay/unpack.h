#pragma once

#include <filesystem>

namespace hearth::relay {

/// Unpacks a zip or a compressed tar file into a new folder. Fails, perhaps part of the way, on anything but files,
/// folders and links that stay within it, or on over 8 GB or 20,000 entries.
void unpack(const std::filesystem::path& archive, const std::filesystem::path& folder);

}  // namespace hearth::relay
