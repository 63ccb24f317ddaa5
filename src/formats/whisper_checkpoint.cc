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

bool names_english_distillation(std::string_view name) {
  // Other people's distillations, for other languages, have the same names with more behind them.
  for (const std::string release : {"distil-large-v2", "distil-large-v3", "distil-large-v3.5"}) {
    if (name.ends_with(release) || name.ends_with(release + ".bin") ||
        name.find("distil-whisper--" + release + '/') != name.npos)
      return true;
  }
  return false;
}

WhisperCheckpoint open_whisper_checkpoint(const std::filesystem::path& path) {
  WhisperCheckpoint checkpoint = open_by_kind(path);
  checkpoint.config.is_english_distillation = names_english_distillation(path.string());
  for (const WhisperTensorSpec& spec : whisper_tensor_specs(checkpoint.config))
    checkpoint.tensor(spec.name, spec.shape);
  return checkpoint;
}

}  // namespace hearth::formats
