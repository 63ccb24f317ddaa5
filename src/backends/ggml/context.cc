#include "backends/ggml/context.h"

namespace hearth::ggml {

KeysAndValues::KeysAndValues(const graph::ContextShape& shape, int rows, ggml_type type, ggml_backend_t device)
    : block_(2 * shape.layers), tensors_(2 * shape.layers) {
  for (ggml_tensor*& tensor : tensors_)
    tensor = ggml_new_tensor_2d(block_.arena.get(), type, shape.heads * graph::kHeadSize, rows);
  block_.allocate(device);
}

void KeysAndValues::copy_from(const KeysAndValues& shorter) {
  std::vector<std::byte> bytes(ggml_nbytes(shorter.tensors_[0]));
  for (std::size_t index = 0; index < tensors_.size(); ++index) {
    ggml_backend_tensor_get(shorter.tensors_[index], bytes.data(), 0, bytes.size());
    ggml_backend_tensor_set(tensors_[index], bytes.data(), 0, bytes.size());
  }
}

}  // namespace hearth::ggml
