#pragma once

#include <string_view>

namespace hearth::media {

/// What comes before the EXIF data in a JPEG file, and in some others.
constexpr std::string_view kExifTag("Exif\0\0", 6);

/// From 1 to 8. Viewers pass over EXIF data that they cannot read, and so does this: it then gives 1, for upright.
int exif_orientation(std::string_view exif);

}  // namespace hearth::media
