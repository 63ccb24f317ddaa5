#include "formats/parakeet_checkpoint.h"

#include "formats/file_kind.h"
#include "formats/named_tensors.h"
#include "formats/parakeet_config.h"
#include "formats/parakeet_pieces.h"
#include "formats/safetensors.h"

namespace hearth::formats {

const Tensor& ParakeetCheckpoint::tensor(const std::string& name, const std::vector<std::int64_t>& shape) const {
  return require_tensor(path, tensors, name, shape);
}

ParakeetCheckpoint open_parakeet_checkpoint(const std::filesystem::path& path) {
  // The weights come first because they tell best what a folder of another kind holds.
  Safetensors weights = open_safetensors(path);
  const std::filesystem::path folder = is_folder(path) ? path : path.has_parent_path() ? path.parent_path() : ".";
  const ParakeetConfig config = read_parakeet_config(folder);
  return {.path = path,
          .config = config,
          .pieces = read_parakeet_pieces(folder / "tokenizer.json", config.vocabulary_size, config.blank),
          .tensors = std::move(weights.tensors),
          .weight_files = std::move(weights.files)};
}

}  // namespace hearth::formats
