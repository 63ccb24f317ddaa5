#include "formats/named_tensors.h"

#include "base/fail.h"

namespace hearth::formats {
namespace {

std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += std::format("{}{}", sizes.empty() ? "" : ", ", size);
  return "[" + sizes + "]";
}

}  // namespace

const Tensor& require_tensor(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors,
                             const std::string& name, const std::vector<std::int64_t>& shape) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) fail("{}: tensor {} is missing", path.string(), name);
  if (found->second.shape != shape) {
    fail("{}: tensor {} has shape {}, but the model's sizes call for {}", path.string(), name,
         shape_text(found->second.shape), shape_text(shape));
  }
  return found->second;
}

void release_tensors(const std::map<std::string, Tensor>& tensors) {
  for (const auto& [name, tensor] : tensors) {
    if (tensor.file) release_file_pages(tensor.bytes);
  }
}

}  // namespace hearth::formats
