#pragma once

#include <memory>
#include <openvino/core/model.hpp>
#include <string>

#include "backends/openvino/cache_layout.h"
#include "backends/openvino/constants.h"
#include "graph/static_shapes.h"

namespace hearth::openvino {

/// Raise this with any change to what lower() makes of a graph.
constexpr int kLoweringVersion = 3;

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

/// In a model for several contexts, each has its own caches and masks, under the usual names with this ending.
inline std::string of_context(const std::string& name, int context) {
  return context == 0 ? name : name + '@' + std::to_string(context);
}
/// Only in such a model: the indices of one context's rows, and those of all rows.
constexpr const char* kContextRows = "context_rows";
constexpr const char* kAllRows = "all_rows";

/// Tells the models of one graph apart.
struct Variant {
  /// Extents of 0 give dynamic dimensions.
  graph::Extents extents;
  /// With more than one, the rows of all contexts go through each matmul together, and only attention takes them apart.
  /// That needs dynamic dimensions, and a graph for which can_batch_contexts().
  int contexts = 1;

  auto operator<=>(const Variant&) const = default;
};

/// Whether the graph has states, and only attention to a KV cache uses them, as in a decoder.
bool can_batch_contexts(const graph::Graph& graph);

/// The model for one feed::Piece.
std::shared_ptr<ov::Model> lower(const graph::Graph& graph, const Variant& variant, const Target& target,
                                 PositionTables& position_tables, ThreadPool& pool);

}  // namespace hearth::openvino
