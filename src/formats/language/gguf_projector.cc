#include "formats/language/gguf_projector.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "formats/json_file.h"
#include "formats/language/gguf.h"
#include "formats/language/gguf_names.h"

namespace hearth::formats {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::string projector_type(const json& metadata) {
  return value_or(metadata, "clip.projector_type", value_or<std::string>(metadata, "clip.vision.projector_type", ""));
}

/// A folder may hold the projectors of many models, and one that is damaged must not stop the others.
bool projector_fits(const fs::path& path, const std::string& family, int width, Projectors among) try {
  const Gguf gguf = open_gguf(path);
  // SmolVLM's language model is a Llama.
  if (family != "gemma3" && family != "llama")
    return among == Projectors::any && value_or(gguf.metadata, "clip.vision.projection_dim", 0) == width;
  const bool gemma = family == "gemma3";
  const auto projection = gguf.tensors.find(gemma ? "mm.input_projection.weight" : "mm.model.fc.weight");
  if (projector_type(gguf.metadata) != (gemma ? "gemma3" : "idefics3") || projection == gguf.tensors.end())
    return false;
  return (gemma ? projection->second.shape.back() : projection->second.shape.front()) == width;
} catch (const std::exception&) {
  return false;
}

VisionConfig read_projector_config(const json& metadata, const fs::path& path) {
  const auto setting = [&](const char* name, const auto& fallback) {
    return value_or(metadata, std::string("clip.vision.") + name, fallback);
  };
  const bool gemma = projector_type(metadata) == "gemma3";
  VisionConfig config{
      .is_gemma = gemma,
      .width = setting("embedding_length", 0),
      .feed_forward_width = setting("feed_forward_length", 0),
      .layers = setting("block_count", 0),
      .heads = setting("attention.head_count", 0),
      .epsilon = setting("attention.layer_norm_epsilon", 1e-6F),
      .view_size = setting("image_size", 0),
      .patch_size = setting("patch_size", 0),
      .merged_side = setting("projector.scale_factor", gemma ? 4 : 2),
      // The file does not say how images are scaled or whether they are cropped: these are the makers' ways.
      .filter = gemma ? 2 : 1,
      .mean = setting("image_mean", std::array{0.5F, 0.5F, 0.5F}),
      .deviation = setting("image_std", std::array{0.5F, 0.5F, 0.5F}),
      .crops_by_default = !gemma,
      .gain_offset = 0};
  check_tower(config, path);
  config.longest_edge = setting("preproc_image_size", 4 * config.view_size);
  check_preprocessing(config, path);
  return config;
}

std::string tower_tensor_name(std::string name, bool swaps_feed_forward) {
  const std::initializer_list<std::pair<const char*, const char*>> renames = {
      {"v.blk.", "encoder.layers."},
      {"v.patch_embd.", "embeddings.patch_embedding."},
      {"v.position_embd.", "embeddings.position_embedding."},
      {"v.post_ln.", "post_layernorm."},
      {".ln1.", ".layer_norm1."},
      {".ln2.", ".layer_norm2."},
      {".attn_q.", ".self_attn.q_proj."},
      {".attn_k.", ".self_attn.k_proj."},
      {".attn_v.", ".self_attn.v_proj."},
      {".attn_out.", ".self_attn.out_proj."},
      {".ffn_up.", swaps_feed_forward ? ".mlp.fc2." : ".mlp.fc1."},
      {".ffn_down.", swaps_feed_forward ? ".mlp.fc1." : ".mlp.fc2."},
      {"mm.model.fc.", "connector.modality_projection.proj."},
      {"mm.soft_emb_norm.", "multi_modal_projector.mm_soft_emb_norm."},
      {"mm.input_projection.", "multi_modal_projector.mm_input_projection_"}};
  for (const auto& [from, to] : renames) name = replaced(name, from, to);
  return name;
}

}  // namespace

std::optional<fs::path> find_projector(const fs::path& model, const json& metadata, Projectors among) {
  const auto family = value_or<std::string>(metadata, "general.architecture", "");
  const int width = value_or(metadata, family + ".embedding_length", 0);
  std::vector<std::string> fitting;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(model).parent_path(), unreadable)) {
    const std::string path = entry.path();
    if (is_projector_name(path) && entry.is_regular_file(unreadable) && projector_fits(path, family, width, among))
      fitting.push_back(path);
  }
  std::ranges::sort(fitting);
  return closest_projector(fitting, model.string());
}

void add_projector(const fs::path& path, LanguageCheckpoint& checkpoint) {
  const TextTokenizer& tokenizer = *checkpoint.conventions.tokenizer;
  Gguf gguf = open_gguf(path);
  VisionConfig vision = read_projector_config(gguf.metadata, path);
  vision.marker = vision.is_gemma ? "<start_of_image>" : "<image>";
  // Most of Gemma's GGUF files lack <image_soft_token>. It only holds places, which any special token can do.
  vision.token_text = !vision.is_gemma                             ? "<image>"
                      : tokenizer.find_added("<image_soft_token>") ? "<image_soft_token>"
                                                                   : "<pad>";
  if (vision.is_gemma) vision.end_text = "<end_of_image>";
  const std::optional<int> token = tokenizer.find_added(vision.token_text);
  if (!token || !tokenizer.find_added(vision.marker)) return;
  vision.token = *token;

  // Older converters gave the two feed-forward matrices each other's names.
  const auto up = gguf.tensors.find("v.blk.0.ffn_up.weight");
  const bool swaps_feed_forward = up != gguf.tensors.end() && up->second.shape.back() != vision.width;
  for (auto& [name, tensor] : gguf.tensors) {
    if (name.starts_with("v.") || name.starts_with("mm."))
      checkpoint.tensors[tower_tensor_name(name, swaps_feed_forward)] = std::move(tensor);
  }
  checkpoint.config.bidirectional_groups = vision.is_gemma;
  checkpoint.vision = std::move(vision);
  checkpoint.sources.push_back(path);
}

}  // namespace hearth::formats
