#pragma once

#include <string>
#include <vector>

#include "formats/named_tensors.h"
#include "graph/weight.h"

namespace hearth::models {

/// A vector as one row, a matrix as it is, or a convolution's [out][in][taps...] as [out][taps...][in]. Reading a value
/// that is not finite fails, naming `file`.
graph::WeightRef weight_of(const Tensor& tensor, const std::string& name, const std::string& file);
/// A matrix that also offers its rows as they are stored.
graph::WeightRef stored_weight_of(const Tensor& tensor, const std::string& name, const std::string& file,
                                  bool is_sensitive);
/// The weight of a checkpoint's tensor, which must have this shape.
template <typename Checkpoint>
graph::WeightRef weight_in(const Checkpoint& checkpoint, const std::string& name,
                           const std::vector<std::int64_t>& shape) {
  return weight_of(formats::require_tensor(checkpoint.path, checkpoint.tensors, name, shape), name, checkpoint.path);
}

}  // namespace hearth::models
