#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "formats/language/text_tokenizer.h"

namespace hearth::formats {

/// The token around each of an image's views, which only Idefics3's tokenizers have.
constexpr const char* kIdefics3Border = "<fake_token_around_image>";

/// A SigLIP tower, and how images are made ready for it. It takes square views: the whole image, and perhaps crops.
struct VisionConfig {
  int patches_per_side() const { return view_size / patch_size; }
  int tokens_per_side() const { return patches_per_side() / merged_side; }
  int tokens_per_view() const { return tokens_per_side() * tokens_per_side(); }

  /// Gemma 3's, or else Idefics3's, as in SmolVLM.
  bool is_gemma = false;
  int width = 0;
  int feed_forward_width = 0;
  int layers = 0;
  int heads = 0;
  float epsilon = 0;
  int view_size = 0;
  int patch_size = 0;
  /// A token is made of a square of patches with this side.
  int merged_side = 0;

  /// Pillow's number: 1 is Lanczos, 2 bilinear and 3 bicubic.
  int filter = 0;
  std::array<float, 3> mean{};
  std::array<float, 3> deviation{};
  bool crops_by_default = false;
  /// Idefics3 first scales every image to this.
  int longest_edge = 0;
  // Gemma's pan-and-scan.
  int min_crop_size = 256;
  int max_crops = 4;
  double min_crop_ratio = 1.2;
  /// Added to the gain of the norm in Gemma's projector.
  float gain_offset = 1;

  /// What the chat template writes for an image.
  std::string marker;
  /// The token that holds the place of each of an image's own.
  int token = 0;
  std::string token_text;
  /// Gemma's only.
  std::string end_text;
};

// Each fails, naming the source, for settings that Hearth cannot honour.
void check_tower(const VisionConfig& config, const std::filesystem::path& source);
void check_preprocessing(const VisionConfig& config, const std::filesystem::path& source);

/// Nothing for a model that takes only text.
std::optional<VisionConfig> read_vision_config(const std::filesystem::path& folder, const TextTokenizer& tokenizer);

}  // namespace hearth::formats
