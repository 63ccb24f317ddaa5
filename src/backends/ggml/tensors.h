#pragma once

#include <ggml-cpp.h>

#include <map>
#include <vector>

#include "backends/ggml/failures.h"
#include "graph/program.h"
#include "hearth/model_options.h"

namespace hearth::ggml {

/// Holds the descriptions of that many tensors, and of a graph of them, but not their values.
ggml_context_ptr make_arena(std::size_t tensors);

/// Tensors that lie together in a device's memory.
struct Block {
  explicit Block(std::size_t tensors) : arena(make_arena(tensors)) {}
  /// Once all of them have been described. They start as zeros.
  void allocate(ggml_backend_t device);

  ggml_context_ptr arena;
  DevicePtr<ggml_backend_buffer, ggml_backend_buffer_free> buffer;
};

/// A module's weights on a device. Matrices have the chosen precision, and the rest are f32. Position keys are
/// transposed, to have a row for each distance.
class Weights {
 public:
  Weights(const graph::Module& module, ggml_backend_t device, const ModelOptions& options);
  /// Null for a null weight.
  ggml_tensor* operator[](const graph::WeightRef& weight) const { return weight ? tensors_.at(weight.get()) : nullptr; }

 private:
  Block block_;
  std::map<const graph::Weight*, ggml_tensor*> tensors_;
};

}  // namespace hearth::ggml
