#include "formats/language/summary.h"

#include <numeric>

#include "formats/file_kind.h"
#include "formats/json_file.h"
#include "formats/language/gguf.h"
#include "formats/language/gguf_model.h"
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
  LanguageSummary summary{.quantisation = quantisation_in_name(path)};
  try {
    const Gguf gguf = open_gguf(path, GgufKeys::without_vocabulary);
    summary.family = value_or<std::string>(gguf.metadata, "general.architecture", "");
    // Some architectures list a size for each layer, and a single number iterates as a list of one.
    const auto largest = [&](const char* name, int fallback) {
      int size = 0;
      for (const nlohmann::json& each : member(gguf.metadata, summary.family + '.' + name))
        size = std::max(size, to_int(each));
      return size > 0 ? size : fallback;
    };
    const int heads = largest("attention.head_count", 1);
    summary.context_length = largest("context_length", 0);
    summary.parameters = count_parameters(gguf.tensors);
    summary.projector = find_projector(path, gguf.metadata, Projectors::any).value_or("");
    summary.makes_embeddings = largest("pooling_type", 0) > 0;
    summary.cached_values_per_token = std::uint64_t{2} * largest("block_count", 0) *
                                      largest("attention.head_count_kv", heads) *
                                      largest("attention.key_length", largest("embedding_length", 0) / heads);
    check_gguf_support(gguf, path);
  } catch (const UnsupportedModel& error) {
    summary.unsupported = error.what();
  }
  return summary;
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
