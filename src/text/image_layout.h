#pragma once

#include "formats/language/vision_config.h"
#include "hearth/reply.h"
#include "media/image/pixels.h"

namespace hearth::text {

/// How a model looks at one image: as a whole, and perhaps as a grid of crops too. Each of those is a view.
class ImageLayout {
 public:
  ImageLayout(const formats::VisionConfig& config, media::ImageSize size, ImageDetail detail);

  int views() const { return 1 + rows_ * columns_; }
  /// What takes the place of the image's marker in the prompt.
  std::string text() const;
  /// In the order of that text.
  std::vector<media::Pixels> cut(const media::Pixels& image) const;

 private:
  void plan_pan_and_scan();
  void plan_tiles();

  const formats::VisionConfig& config_;
  /// What the image is scaled to first.
  media::ImageSize scaled_;
  int rows_ = 0;
  int columns_ = 0;
};

/// What the vision tower takes for a view.
std::vector<float> patch_features(const formats::VisionConfig& config, const media::Pixels& view);

}  // namespace hearth::text
