#include "formats/language/summary.h"

#include <numeric>

#include "formats/file_kind.h"
#include "formats/json_file.h"
#include "formats/language/gguf.h"
#include "formats/language/gguf_names.h"
#include "formats/language/gguf_projector.h"
#include "formats/language/huggingface_model.h"
#include "formats/safetensors.h"

namespace hearth::formats {
namespace {

template <typename Tensors>
std::uint64_t count_parameters(const Tensors& tensors) {
  std::uint64_t total = 0;
  for (const auto& [name, tensor] : tensors)
    total += std::reduce(tensor.shape.begin(), tensor.shape.end(), std::int64_t{1}, std::multiplies());
  return total;
}

LanguageSummary summarize_gguf(const std::filesystem::path& path) {
  const Gguf gguf = open_gguf(path, GgufKeys::without_tokenizer);
  const auto family = value_or<std::string>(gguf.metadata, "general.architecture", "");
  return {family, value_or(gguf.metadata, family + ".context_length", 0), count_parameters(gguf.tensors),
          quantisation_in_name(path), find_projector(path, gguf.metadata).has_value()};
}

LanguageSummary summarize_safetensors(const std::filesystem::path& path) {
  const LanguageConfig config = read_huggingface_config((is_folder(path) ? path : path.parent_path()) / "config.json");
  const Safetensors weights = open_safetensors(path);
  const ElementType type = weights.tensors.empty() ? ElementType::f32 : weights.tensors.begin()->second.type;
  return {config.family, config.context_length, count_parameters(weights.tensors),
          type == ElementType::bf16  ? "BF16"
          : type == ElementType::f16 ? "F16"
                                     : "F32"};
}

}  // namespace

LanguageSummary summarize_language_model(const std::filesystem::path& path) try {
  if (path.empty()) return {};
  return is_folder(path) || path.extension() == ".safetensors" ? summarize_safetensors(path) : summarize_gguf(path);
} catch (const std::exception&) {
  return {};
}

}  // namespace hearth::formats
