#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hearth::media {

// What FFmpeg does not tell about a container. `head` is the start of the file.

/// The size that a WAV, AIFF or Matroska file says it has. Absent if its writer did not know, and for other formats.
std::optional<std::uint64_t> stated_size(std::string_view head);

/// Whether this is an MP4 whose samples come before their index, so that it cannot be read from front to back.
bool has_trailing_index(std::string_view head);

}  // namespace hearth::media
