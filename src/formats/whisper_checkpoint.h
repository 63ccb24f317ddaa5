#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/tensor.h"
#include "formats/tokenizer.h"

namespace hearth::formats {

struct WhisperStack {
  int layers = 0;
  int heads = 0;
  int feed_forward_width = 0;
  /// 1500 for the encoder, 448 for the decoder.
  int positions = 0;
};

struct AlignmentHead {
  int layer = 0;
  int head = 0;
};

/// A head that follows the speech when the decoder is fed single characters.
struct CharacterHead {
  int layer = 0;
  int head = 0;
  /// How late it attends to a sound, in encoder rows of 20 ms.
  int lag = 0;
};

struct WhisperConfig {
  int mel_bands = 0;
  int width = 0;
  int vocabulary_size = 0;
  WhisperStack encoder;
  WhisperStack decoder;
  /// Never empty, and all within the decoder.
  std::vector<AlignmentHead> alignment_heads;
  /// The language that a fine-tuned model names as its own, by code or by name. Mostly empty.
  std::string language;
  /// The same as a token, in older configs. 0 if there is none.
  int language_token = 0;
  /// It has the multilingual vocabulary, but was distilled on English alone.
  bool is_english_distillation = false;
};

/// A Whisper model as any of its file formats gives it.
struct WhisperCheckpoint {
  std::filesystem::path path;
  WhisperConfig config;
  Tokenizer tokenizer;
  /// By transformers' names less the "model." in front, as in "encoder.layers.0.fc1.weight".
  std::map<std::string, Tensor> tensors;
  /// The files that the tensors lie in.
  std::vector<std::filesystem::path> weight_files;

  /// Fails, naming the file, if the tensor is absent or has another shape.
  const Tensor& tensor(const std::string& name, const std::vector<std::int64_t>& shape) const;
};

/// Whether a model's name or path is that of one of Distil-Whisper's own releases, which know only English.
bool names_english_distillation(std::string_view name);

/// Opens a Hugging Face folder (or a safetensors file in one), or a whisper.cpp .bin file. Reads no weights yet.
WhisperCheckpoint open_whisper_checkpoint(const std::filesystem::path& path);

}  // namespace hearth::formats
