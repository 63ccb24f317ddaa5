// FFmpeg 7, with which the Arm package is built, has no public reader of EXIF data.
#include "media/image/exif.h"

#include <cstdint>

namespace hearth::media {

int exif_orientation(std::string_view exif) {
  constexpr std::uint64_t kOrientationTag = 0x112, kShortType = 3, kLongType = 4, kEntryBytes = 12;
  if (exif.starts_with(kExifTag)) exif.remove_prefix(kExifTag.size());
  const bool is_big_endian = exif.starts_with("MM");
  // Gives 0 beyond the end, which no check below accepts.
  const auto number = [&](std::uint64_t offset, std::uint64_t size) {
    std::uint64_t value = 0;
    if (offset + size > exif.size()) return value;
    for (std::uint64_t byte = 0; byte < size; ++byte)
      value = value << 8 | static_cast<unsigned char>(exif[offset + (is_big_endian ? byte : size - 1 - byte)]);
    return value;
  };

  // The data is a TIFF file: the byte order, the number 42, and the offset of a counted list of entries.
  if (!(is_big_endian || exif.starts_with("II")) || number(2, 2) != 42) return 1;
  const std::uint64_t list = number(4, 4), entries = number(list, 2);
  for (std::uint64_t index = 0; index < entries; ++index) {
    // An entry is a tag, a type, a count and the value.
    const std::uint64_t entry = list + 2 + index * kEntryBytes, type = number(entry + 2, 2);
    if (number(entry, 2) != kOrientationTag) continue;
    if ((type != kShortType && type != kLongType) || number(entry + 4, 4) != 1) return 1;
    const std::uint64_t orientation = number(entry + 8, type == kShortType ? 2 : 4);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace hearth::media
