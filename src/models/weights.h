#pragma once

#include <string>
#include <vector>

#include "formats/language/checkpoint.h"
#include "graph/graph.h"

namespace hearth::models {

/// A vector as one row, a matrix as it is, or a convolution's [out][in][taps...] as [out][taps...][in]. Reading a value
/// that is not finite fails, naming `file`.
graph::WeightRef weight_of(const Tensor& tensor, const std::string& name, const std::string& file);
/// The same for a checkpoint's tensor, which must have this shape.
graph::WeightRef weight_in(const formats::LanguageCheckpoint& checkpoint, const std::string& name,
                           const std::vector<std::int64_t>& shape);

graph::WeightRef zeros(int columns);

/// The weights of several Linears with one input, as those of one.
graph::WeightRef stack_rows(const std::vector<graph::WeightRef>& parts);
/// The same for their biases.
graph::WeightRef join_columns(const std::vector<graph::WeightRef>& parts);

/// Where each row or column comes from.
using Indices = std::vector<int>;
constexpr int kZeros = -1;

graph::WeightRef pick_rows(const graph::WeightRef& weight, const Indices& rows);
graph::WeightRef pick_columns(const graph::WeightRef& weight, const Indices& columns);

/// (weight + offset) * factor
graph::WeightRef scaled(const graph::WeightRef& weight, float offset, float factor);

}  // namespace hearth::models
