#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/tensor.h"

namespace hearth::formats {

/// llama.cpp's container, versions 2 and 3.
struct Gguf {
  /// Its strings need not be UTF-8.
  nlohmann::json metadata = nlohmann::json::object();
  std::map<std::string, Tensor> tensors;
  std::vector<std::filesystem::path> files;
};

enum class GgufKeys { all, without_vocabulary };

Gguf parse_gguf(const std::filesystem::path& path, const std::shared_ptr<const Mapping>& file,
                GgufKeys keys = GgufKeys::all);

/// Given any part of a split file, joins all of them.
Gguf open_gguf(const std::filesystem::path& path, GgufKeys keys = GgufKeys::all);

}  // namespace hearth::formats
