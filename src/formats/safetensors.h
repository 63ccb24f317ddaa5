#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/tensor.h"

namespace hearth::formats {

struct Safetensors {
  std::map<std::string, Tensor> tensors;
  std::vector<std::filesystem::path> files;
};

/// Maps a safetensors file, all the shards if it is one of several, or the weights of a Hugging Face folder.
Safetensors open_safetensors(const std::filesystem::path& path);

/// The tensors point into `bytes`. Errors name `path`.
std::map<std::string, Tensor> parse_safetensors(const std::filesystem::path& path, std::string_view bytes);

}  // namespace hearth::formats
