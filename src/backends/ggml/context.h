#pragma once

#include <optional>

#include "backends/ggml/tensors.h"

namespace hearth::ggml {

/// For each layer, its keys and its values as [width, rows].
class KeysAndValues {
 public:
  KeysAndValues(const graph::ContextShape& shape, int rows, ggml_type type, ggml_backend_t device);

  ggml_tensor* keys(int layer) const { return tensors_[2 * layer]; }
  ggml_tensor* values(int layer) const { return tensors_[2 * layer + 1]; }
  int rows() const { return static_cast<int>(tensors_[0]->ne[1]); }
  /// Into the first rows.
  void copy_from(const KeysAndValues& shorter);

 private:
  Block block_;
  std::vector<ggml_tensor*> tensors_;
};

/// Its tensors are made by the runs that need them, which hold the device's lock.
struct Context final : graph::Context {
  std::optional<KeysAndValues> memory;
  /// One for each of the memory's rows that is in use.
  std::vector<float> bias;
  std::optional<KeysAndValues> cache;
};

}  // namespace hearth::ggml
