#include "media/base64.h"

#include <cstdint>

extern "C" {
#include <libavutil/base64.h>
}

namespace hearth::media {

std::optional<std::string> decode_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const int size =
      av_base64_decode(reinterpret_cast<std::uint8_t*>(bytes.data()), text.c_str(), static_cast<int>(bytes.size()));
  if (size < 0) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

std::string encode_base64(std::string_view bytes) {
  std::string text(AV_BASE64_SIZE(bytes.size()), '\0');
  av_base64_encode(text.data(), static_cast<int>(text.size()), reinterpret_cast<const std::uint8_t*>(bytes.data()),
                   static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

}  // namespace hearth::media
