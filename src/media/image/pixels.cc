#include "media/image/pixels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "base/caller.h"

namespace hearth::media {
namespace {

constexpr int kTransposed = 5;

/// Takes the pixel for (x, y) from `origin` + x `step_x` + y `step_y`, which count pixels.
Pixels remapped(const Pixels& image, ImageSize size, std::ptrdiff_t origin, std::ptrdiff_t step_x,
                std::ptrdiff_t step_y) {
  // In strips, so that a transposition reads each cache line once.
  constexpr int kStrip = 32;
  Pixels result(size);
  for (int left = 0; left < size.width; left += kStrip) {
    Caller::check();
    const int count = std::min(kStrip, size.width - left);
    for (int y = 0; y < size.height; ++y) {
      const std::uint8_t* from = image.at(0, 0) + Pixels::kColours * (origin + left * step_x + y * step_y);
      std::uint8_t* to = result.at(left, y);
      for (int x = 0; x < count; ++x)
        std::memcpy(to + Pixels::kColours * x, from + Pixels::kColours * x * step_x, Pixels::kColours);
    }
  }
  return result;
}

Pixels transposed(const Pixels& image) { return remapped(image, {image.height, image.width}, 0, image.width, 1); }

double radius_of(Filter filter) { return filter == Filter::lanczos ? 3 : filter == Filter::bicubic ? 2 : 1; }

double filter_weight(Filter filter, double distance) {
  const double x = std::abs(distance);
  if (x >= radius_of(filter)) return 0;
  if (filter == Filter::bilinear) return 1 - x;
  if (filter == Filter::bicubic) return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
  const double angle = std::numbers::pi * x;
  return x == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

/// Whole rows are blended, which vectorises. The other direction goes through a transposition.
Pixels with_height(const Pixels& image, int height, Filter filter) {
  // As many as Pillow keeps. A level of difference here and there would move a model's logits by 0.1.
  constexpr int kFractionBits = 22;
  if (height == image.height) return image;
  Pixels result({image.width, height});
  const double scale = static_cast<double>(image.height) / height;
  const double spread = std::max(scale, 1.0);
  const double reach = spread * radius_of(filter);
  std::vector<int> sums(Pixels::kColours * image.width);
  for (int y = 0; y < height; ++y) {
    Caller::check();
    const double centre = (y + 0.5) * scale;
    const int first = std::max(0, static_cast<int>(std::floor(centre - reach + 0.5)));
    const int end = std::min(image.height, static_cast<int>(std::floor(centre + reach + 0.5)));
    const auto weight = [&](int row) { return filter_weight(filter, (row + 0.5 - centre) / spread); };
    double total = 0;
    for (int row = first; row < end; ++row) total += weight(row);
    std::ranges::fill(sums, 1 << (kFractionBits - 1));
    for (int row = first; row < end; ++row) {
      const auto share = static_cast<int>(std::lround(std::ldexp(weight(row) / total, kFractionBits)));
      std::transform(sums.begin(), sums.end(), image.at(0, row), sums.begin(),
                     [share](int sum, std::uint8_t value) { return sum + share * value; });
    }
    std::ranges::transform(sums, result.at(0, y), [](int sum) { return std::clamp(sum >> kFractionBits, 0, 255); });
  }
  return result;
}

}  // namespace

Pixels cropped(const Pixels& image, int left, int top, ImageSize size) {
  return remapped(image, {std::min(size.width, image.width - left), std::min(size.height, image.height - top)},
                  std::ptrdiff_t{top} * image.width + left, 1, image.width);
}

ImageSize upright(ImageSize size, int orientation) {
  return orientation >= kTransposed ? ImageSize{size.height, size.width} : size;
}

Pixels upright(Pixels image, int orientation) {
  if (orientation == 1) return image;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const std::ptrdiff_t width = image.width;
  const std::ptrdiff_t origin = (from_right ? width - 1 : 0) + (from_bottom ? (image.height - 1) * width : 0);
  std::ptrdiff_t step_x = from_right ? -1 : 1;
  std::ptrdiff_t step_y = from_bottom ? -width : width;
  if (orientation >= kTransposed) std::swap(step_x, step_y);
  return remapped(image, upright(ImageSize{image.width, image.height}, orientation), origin, step_x, step_y);
}

Pixels resized(const Pixels& image, ImageSize size, Filter filter) {
  if (size.width == image.width) return with_height(image, size.height, filter);
  return with_height(transposed(with_height(transposed(image), size.width, filter)), size.height, filter);
}

}  // namespace hearth::media
