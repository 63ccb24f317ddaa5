#include "formats/whisper_checkpoint.h"

#include "base/fail.h"
#include "formats/file_kind.h"
#include "formats/named_tensors.h"
#include "formats/whisper_ggml.h"
#include "formats/whisper_huggingface.h"
#include "formats/whisper_layout.h"

namespace hearth::formats {
namespace {

WhisperCheckpoint open_by_kind(const std::filesystem::path& path) {
  if (is_folder(path)) return open_whisper_huggingface(path);
  const auto file = std::make_shared<const Mapping>(Mapping::of_file(path));
  reject_foreign_file(path, file->text());
  if (starts_like_safetensors(file->text())) return open_whisper_huggingface(path);
  if (starts_like_ggml(file->text())) return open_whisper_ggml(path, file);
  fail("{}: not a model: expected a Hugging Face folder, a safetensors file or whisper.cpp's ggml .bin", path.string());
}

}  // namespace

const Tensor& WhisperCheckpoint::tensor(const std::string& name, const std::vector<std::int64_t>& shape) const {
  return require_tensor(path, tensors, name, shape);
}

WhisperCheckpoint open_whisper_checkpoint(const std::filesystem::path& path) {
  WhisperCheckpoint checkpoint = open_by_kind(path);
  for (const WhisperTensorSpec& spec : whisper_tensor_specs(checkpoint.config))
    checkpoint.tensor(spec.name, spec.shape);
  return checkpoint;
}

}  // namespace hearth::formats
