#include "media/image/image_file.h"

#include "base/fail.h"
#include "media/image/decoder.h"
#include "media/image/exif.h"

namespace hearth::media {
namespace {

std::unique_ptr<ImageDecoder> open_by_kind(std::string_view file) {
  if (file.starts_with("\xFF\xD8\xFF")) return open_jpeg(file);
  if (file.starts_with("\x89PNG")) return open_png(file);
  if (file.starts_with("RIFF") && file.size() > 12 && file.substr(8, 4) == "WEBP") return open_webp(file);
  fail<BadImage>("{}", file.empty() ? "is empty" : "is not a JPEG, PNG or WebP image");
}

template <typename Read>
auto read_upright(std::string_view file, std::string_view name, const Read& read) try {
  const auto decoder = open_by_kind(file);
  const auto [width, height] = decoder->size;
  if (width > kMaxImageSide || height > kMaxImageSide || width * height > kMaxImagePixels) {
    fail<BadImage>("is {} x {} pixels, and the limit is {} in all and {} on a side", width, height, kMaxImagePixels,
                   kMaxImageSide);
  }
  const int orientation = exif_orientation(decoder->exif);
  return upright(read(*decoder), orientation);
} catch (const BadImage& error) {
  fail<BadImage>("{}: {}", name, error.what());
}

}  // namespace

Pixels ImageDecoder::on_white(const std::uint8_t* rgba) const {
  Pixels image(size);
  for (auto byte = image.bytes.begin(); byte != image.bytes.end(); rgba += 4) {
    for (int colour = 0; colour < Pixels::kColours; ++colour)
      *byte++ = 255 - ((255 - rgba[colour]) * rgba[3] + 127) / 255;
  }
  return image;
}

ImageSize image_size(std::string_view file, std::string_view name) {
  return read_upright(file, name, [](const ImageDecoder& decoder) { return decoder.size; });
}

Pixels decode_image(std::string_view file, std::string_view name) {
  return read_upright(file, name, [](ImageDecoder& decoder) { return decoder.decode(); });
}

}  // namespace hearth::media
