#pragma once

#include <memory>
#include <string_view>

#include "media/image/pixels.h"

namespace hearth::media {

/// One file whose header has been read. Failures are BadImages.
class ImageDecoder {
 public:
  virtual ~ImageDecoder() = default;
  /// Once only.
  virtual Pixels decode() = 0;

  ImageSize size;
  /// Empty if there is none.
  std::string_view exif;

 protected:
  /// `rgba` has `size`.
  Pixels on_white(const std::uint8_t* rgba) const;
};

std::unique_ptr<ImageDecoder> open_jpeg(std::string_view file);
std::unique_ptr<ImageDecoder> open_png(std::string_view file);
std::unique_ptr<ImageDecoder> open_webp(std::string_view file);

}  // namespace hearth::media
