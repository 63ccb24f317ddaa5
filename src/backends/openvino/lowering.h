#pragma once

#include <memory>
#include <openvino/core/model.hpp>
#include <string>

#include "backends/openvino/cache_layout.h"
#include "backends/openvino/constants.h"
#include "graph/static_shapes.h"

namespace hearth::openvino {

/// Raise this with any change to what lower() makes of a graph.
constexpr int kLoweringVersion = 2;

struct Target {
  std::vector<SlotGroup> slot_groups;
  /// Of the weights.
  Precision precision = Precision::f32;
  /// Of a context's tensors: what the device computes in, so that it converts none of them.
  ov::element::Type kept_type;
};

// The names of a model's inputs and outputs, besides those of each feed::Array.

/// A SlotGroup's tensor. A run only reads it, and its caller stores the fresh keys and values there.
inline std::string past_name(std::size_t group) { return "past." + std::to_string(group); }
inline std::string fresh_name(std::size_t group) { return "fresh." + std::to_string(group); }
/// An output of the model that stores the cache, and an input of those that read it.
inline std::string cross_name(const graph::State& cache, CrossPart part) {
  return "cross." + std::to_string(static_cast<int>(part)) + '.' + cache.name;
}
/// An LSTM's hidden and cell state after the run.
inline std::string recurrent_name(const graph::State& state) { return "next." + state.name; }
inline std::string output_name(std::size_t index) { return "output." + std::to_string(index); }

/// The model for one feed::Piece. Extents of 0 give dynamic dimensions.
std::shared_ptr<ov::Model> lower(const graph::Graph& graph, const graph::Extents& extents, const Target& target,
                                 PositionTables& position_tables, ThreadPool& pool);

}  // namespace hearth::openvino
