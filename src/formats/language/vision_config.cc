#include "formats/language/vision_config.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "formats/json_file.h"

namespace hearth::formats {
namespace {

using nlohmann::json;

void require_vision(bool holds, const std::filesystem::path& folder, std::string_view what) {
  if (!holds) fail("{}: Hearth does not support the {} of its vision tower", folder.string(), what);
}

bool all_between(std::initializer_list<int> values, int min, int max) {
  return std::min(values) >= min && std::max(values) <= max;
}

/// Files leave out what equals transformers' defaults.
VisionConfig read_tower(const json& model, const std::filesystem::path& folder) {
  const json& tower = model.at("vision_config");
  const bool gemma = model.at("model_type") == "gemma3";
  VisionConfig config{.is_gemma = gemma,
                      .width = value_or(tower, "hidden_size", gemma ? 768 : 1152),
                      .feed_forward_width = value_or(tower, "intermediate_size", 3072),
                      .layers = value_or(tower, "num_hidden_layers", 12),
                      .heads = value_or(tower, "num_attention_heads", gemma ? 12 : 16),
                      .epsilon = value_or(tower, "layer_norm_eps", 1e-6F),
                      .view_size = value_or(tower, "image_size", 224),
                      .patch_size = value_or(tower, "patch_size", gemma ? 16 : 32)};
  const int tokens = value_or(model, "mm_tokens_per_image", 256);
  require_vision(all_between({config.patch_size, tokens}, 1, 1 << 16), folder, "sizes");
  config.merged_side =
      gemma ? config.patches_per_side() / static_cast<int>(std::sqrt(tokens)) : value_or(model, "scale_factor", 2);
  check_tower(config, folder);
  require_vision(!gemma || config.tokens_per_view() == tokens, folder, "pooling");
  require_vision(value_or<std::string>(tower, "hidden_act", "gelu_pytorch_tanh") == "gelu_pytorch_tanh", folder,
                 "activation");
  return config;
}

void read_preprocessing(const std::filesystem::path& folder, VisionConfig& config) {
  const json given = value_or(read_json_object_if_present(folder / "processor_config.json"), "image_processor",
                              read_json_object_if_present(folder / "preprocessor_config.json"));
  config.filter = value_or(given, "resample", config.is_gemma ? 2 : 1);
  config.mean = value_or(given, "image_mean", std::array{0.5F, 0.5F, 0.5F});
  config.deviation = value_or(given, "image_std", std::array{0.5F, 0.5F, 0.5F});
  config.crops_by_default =
      config.is_gemma ? value_or(given, "do_pan_and_scan", false) : value_or(given, "do_image_splitting", true);
  config.longest_edge = value_or(member(given, "size"), "longest_edge", 4 * config.view_size);
  config.min_crop_size = value_or(given, "pan_and_scan_min_crop_size", config.min_crop_size);
  config.max_crops = value_or(given, "pan_and_scan_max_num_crops", config.max_crops);
  config.min_crop_ratio = value_or(given, "pan_and_scan_min_ratio_to_activate", config.min_crop_ratio);
  require_vision(value_or(given, "do_rescale", true) && value_or(given, "do_normalize", true), folder, "preprocessing");
  check_preprocessing(config, folder);
}

}  // namespace

void check_tower(const VisionConfig& config, const std::filesystem::path& source) {
  require_vision(all_between({config.width, config.feed_forward_width}, 1, 1 << 16) &&
                     all_between({config.layers, config.heads, config.view_size, config.patch_size}, 1, 2048) &&
                     config.width % config.heads == 0 && config.width / config.heads <= 256 && config.epsilon > 0,
                 source, "sizes");
  const int side = config.patches_per_side();
  require_vision(all_between({config.merged_side, side}, 1, 128) && side % config.merged_side == 0, source, "pooling");
}

void check_preprocessing(const VisionConfig& config, const std::filesystem::path& source) {
  const bool crops_fit = config.is_gemma
                             ? all_between({config.max_crops}, 1, 16) && config.min_crop_size >= config.max_crops
                             : all_between({config.longest_edge}, 1, std::min(4096, 16 * config.view_size));
  require_vision(crops_fit && all_between({config.filter}, 1, 3) && std::ranges::min(config.deviation) > 0, source,
                 "preprocessing");
}

std::optional<VisionConfig> read_vision_config(const std::filesystem::path& folder, const TextTokenizer& tokenizer) {
  const json model = read_json_object(folder / "config.json");
  if (!member(model, "vision_config").is_object()) return std::nullopt;
  VisionConfig config = read_tower(model, folder);
  read_preprocessing(folder, config);

  const auto spelling = [&](const std::string& role, int fallback) {
    const int token = value_or(model, role + "_token_id", value_or(model, role + "_token_index", fallback));
    const std::string text(tokenizer.name(token));
    if (tokenizer.find_added(text) != token)
      fail("{}: its tokenizer lacks the {} token {}", folder.string(), role, token);
    return text;
  };
  config.token_text = spelling("image", config.is_gemma ? 262144 : 128257);
  config.token = *tokenizer.find_added(config.token_text);
  config.marker = config.is_gemma ? spelling("boi", 255999) : config.token_text;
  if (config.is_gemma) config.end_text = spelling("eoi", 256000);
  return config;
}

}  // namespace hearth::formats
