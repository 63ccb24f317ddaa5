#pragma once

#include <memory>
#include <openvino/core/model.hpp>
#include <string>

#include "base/thread_pool.h"
#include "graph/static_shapes.h"
#include "hearth/model_options.h"

namespace hearth::openvino {

/// Raise this with any change to what lower() makes of a graph.
constexpr int kLoweringVersion = 1;

struct Target {
  graph::ContextShape context;
  /// Of the weights.
  Precision precision = Precision::f32;
  /// Of a context's tensors: what the device computes in, so that it converts none of them.
  ov::element::Type kept_type;
};

// The names of a model's inputs and outputs. Those that feed::Window and feed::Token hold have their names there.

/// [slots, 2 x layers, heads, 64]: the cache of tokens. A run only reads it, and its caller stores kFresh there.
constexpr const char* kPast = "past";
/// [rows, 2 x layers, heads, 64]
constexpr const char* kFresh = "fresh";
/// [1, 1, rows, slots + rows]
constexpr const char* kMask = "mask";
/// At an even index a layer's keys, and then its values.
inline std::string memory_name(std::size_t index) { return "memory" + std::to_string(index); }
/// Keys are kept transposed, or the CPU plugin would transpose them for every token.
template <typename Shape>
Shape memory_shape(std::size_t index, const typename Shape::value_type& heads, const typename Shape::value_type& rows) {
  return index % 2 == 0 ? Shape{1, heads, graph::kHeadSize, rows} : Shape{1, heads, rows, graph::kHeadSize};
}
inline std::string output_name(std::size_t index) { return "output" + std::to_string(index); }

/// The model for one context's rows. Extents of 0 give dynamic dimensions.
std::shared_ptr<ov::Model> lower(const graph::Graph& graph, const graph::Extents& extents, const Target& target,
                                 ThreadPool& pool);

}  // namespace hearth::openvino
