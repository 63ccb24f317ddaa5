#pragma once

#include <optional>
#include <string>

namespace hearth::media {

/// Nothing if `text` is not base64.
std::optional<std::string> decode_base64(const std::string& text);

}  // namespace hearth::media
