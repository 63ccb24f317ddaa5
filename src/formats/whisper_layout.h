#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "formats/whisper_checkpoint.h"

namespace hearth::formats {

/// Fails, naming the file, unless these are the sizes of a Whisper model. The rest of this header relies on it.
void check_whisper_sizes(const std::filesystem::path& path, const WhisperConfig& config);

/// The ids from this one on are special tokens, of which the first ends the text.
int ordinary_token_count(const WhisperConfig& config);

struct WhisperTensorSpec {
  /// As in WhisperCheckpoint::tensors.
  std::string name;
  std::string ggml_name;
  std::vector<std::int64_t> shape;
};

/// The tensors that every checkpoint of these sizes holds.
std::vector<WhisperTensorSpec> whisper_tensor_specs(const WhisperConfig& config);

}  // namespace hearth::formats
