#include "text/image_layout.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/arithmetic.h"
#include "models/vision_tower.h"

namespace hearth::text {
namespace {

/// Idefics3's way, roundings included: they decide how many tiles there are.
media::ImageSize with_longest_edge(media::ImageSize size, int edge, int multiple) {
  const double ratio = static_cast<double>(size.width) / size.height;
  const auto rounded = [&](double length) { return std::max(1, round_up(static_cast<int>(length), multiple)); };
  return ratio >= 1 ? media::ImageSize{edge, rounded(edge / ratio)} : media::ImageSize{rounded(edge * ratio), edge};
}

}  // namespace

ImageLayout::ImageLayout(const formats::VisionConfig& config, media::ImageSize size, ImageDetail detail)
    : config_(config), scaled_(config.is_gemma ? size : with_longest_edge(size, config.longest_edge, 2)) {
  if (detail == ImageDetail::low || (detail == ImageDetail::automatic && !config.crops_by_default)) return;
  config.is_gemma ? plan_pan_and_scan() : plan_tiles();
}

void ImageLayout::plan_pan_and_scan() {
  const auto [shorter, longer] = std::minmax(scaled_.width, scaled_.height);
  const double ratio = static_cast<double>(longer) / shorter;
  const int wanted = std::min(static_cast<int>(std::lround(ratio)), longer / config_.min_crop_size);
  const int crops = std::min(std::max(wanted, 2), config_.max_crops);
  if (ratio < config_.min_crop_ratio || std::min(ceil_div(longer, crops), shorter) < config_.min_crop_size) return;
  columns_ = scaled_.width == longer ? crops : 1;
  rows_ = crops / columns_;
}

void ImageLayout::plan_tiles() {
  const int tile = config_.view_size;
  const int edge = round_up(std::max(scaled_.width, scaled_.height), tile);
  if (edge == tile) return;
  const auto [width, height] = with_longest_edge(scaled_, edge, tile);
  columns_ = ceil_div(width, tile);
  rows_ = ceil_div(height, tile);
}

std::string ImageLayout::text() const {
  std::string tokens;
  for (int count = config_.tokens_per_view(); count > 0; --count) tokens += config_.token_text;
  std::string text;
  if (config_.is_gemma) {
    const std::string view = "\n\n" + config_.marker + tokens + config_.end_text + "\n\n";
    for (int crop = 1; crop < views(); ++crop) text += ' ' + view;
    return text.empty()
               ? view
               : "Here is the original image " + view + " and here are some crops to help you see better" + text;
  }
  constexpr std::string_view kBorder = formats::kIdefics3Border;
  for (int row = 1; row <= rows_; ++row) {
    for (int column = 1; column <= columns_; ++column)
      text += std::format("{}<row_{}_col_{}>{}", kBorder, row, column, tokens);
    text += row < rows_ ? "\n" : "\n\n";
  }
  return text + std::format("{0}<global-img>{1}{0}", kBorder, tokens);
}

std::vector<media::Pixels> ImageLayout::cut(const media::Pixels& image) const {
  const auto filter = static_cast<media::Filter>(config_.filter);
  const int side = config_.view_size;
  media::Pixels whole = resized(image, scaled_, filter);
  if (!config_.is_gemma && views() > 1) whole = resized(whole, {columns_ * side, rows_ * side}, filter);

  std::vector<media::Pixels> views;
  for (int crop = 0; crop < rows_ * columns_; ++crop) {
    const media::ImageSize size{ceil_div(whole.width, columns_), ceil_div(whole.height, rows_)};
    const media::Pixels part = cropped(whole, crop % columns_ * size.width, crop / columns_ * size.height, size);
    views.push_back(resized(part, {side, side}, filter));
  }
  views.insert(config_.is_gemma ? views.begin() : views.end(), resized(whole, {side, side}, filter));
  return views;
}

std::vector<float> patch_features(const formats::VisionConfig& config, const media::Pixels& view) {
  const int size = config.patch_size;
  std::vector<float> features;
  features.reserve(view.bytes.size());
  for (const int patch : models::patch_order(config)) {
    const auto [row, column] = std::div(patch, config.patches_per_side());
    for (int at = 0; at < size * size; ++at) {
      const std::uint8_t* pixel = view.at(column * size + at % size, row * size + at / size);
      for (int colour = 0; colour < media::Pixels::kColours; ++colour)
        features.push_back((pixel[colour] / 255.F - config.mean[colour]) / config.deviation[colour]);
    }
  }
  return features;
}

}  // namespace hearth::text
