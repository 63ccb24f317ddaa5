#pragma once

#include <cstdint>
#include <vector>

namespace hearth::media {

struct ImageSize {
  int width = 0;
  int height = 0;

  bool operator==(const ImageSize&) const = default;
};

/// Red, green and blue bytes, row by row.
struct Pixels : ImageSize {
  static constexpr int kColours = 3;

  explicit Pixels(ImageSize size = {}) : ImageSize(size), bytes(std::size_t{kColours} * width * height) {}

  std::uint8_t* at(int x, int y) { return bytes.data() + kColours * (std::ptrdiff_t{y} * width + x); }
  const std::uint8_t* at(int x, int y) const { return bytes.data() + kColours * (std::ptrdiff_t{y} * width + x); }

  std::vector<std::uint8_t> bytes;
};

/// As much of the rectangle as lies within the image.
Pixels cropped(const Pixels& image, int left, int top, ImageSize size);

/// `orientation` is EXIF's, from 1 to 8.
Pixels upright(Pixels image, int orientation);
ImageSize upright(ImageSize size, int orientation);

/// In the order of Pillow's numbers.
enum class Filter { lanczos = 1, bilinear, bicubic };

/// As Pillow does it, since that is what models were trained on.
Pixels resized(const Pixels& image, ImageSize size, Filter filter);

}  // namespace hearth::media
