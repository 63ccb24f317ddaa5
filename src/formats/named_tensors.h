#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/tensor.h"

namespace hearth::formats {

/// Fails, naming the file, if the tensor is absent or has another shape.
const Tensor& require_tensor(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors,
                             const std::string& name, const std::vector<std::int64_t>& shape);

/// For after a device has read them: their files no longer count as this process's memory.
void release_tensors(const std::map<std::string, Tensor>& tensors);

}  // namespace hearth::formats
