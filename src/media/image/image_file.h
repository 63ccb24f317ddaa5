#pragma once

#include <string_view>

#include "media/image/pixels.h"

namespace hearth::media {

// JPEG, PNG and WebP, known by their first bytes, and turned as their EXIF data says. A file of another kind, a damaged
// one, or one past these limits is a BadImage, whose message starts with `name`.

constexpr int kMaxImageSide = 16384;
constexpr int kMaxImagePixels = 8192 * 8192;

/// Reads only the header.
ImageSize image_size(std::string_view file, std::string_view name);

/// What is transparent is laid on white. An animation gives its first frame.
Pixels decode_image(std::string_view file, std::string_view name);

}  // namespace hearth::media
