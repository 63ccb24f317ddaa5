#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hearth::media {

/// Nothing if `text` is not base64.
std::optional<std::string> decode_base64(const std::string& text);
std::string encode_base64(std::string_view bytes);

}  // namespace hearth::media
