#pragma once

#include "backends/feed/feed.h"
#include "backends/ggml/context.h"

namespace hearth::ggml {

struct Target {
  ggml_backend_t device;
  const Weights& weights;
  /// Of keys, values and masks. With f16, attention is the device's fused kernel if it has one.
  ggml_type kept_type;
  /// For Mesa's software device. On it, ggml's shader for two matrices takes a minute to compile, and with subgroups
  /// of 8 its workgroups write over each other's tiles.
  bool multiplies_by_vectors = false;
};

/// An encoder's window, or a decoder's tokens.
struct Inputs {
  const feed::Window* window = nullptr;
  feed::Tokens tokens;
  std::span<const int> selected_rows;
};

/// One run of a graph, whose tensors are yet to be allocated. ggml's graphs have fixed shapes but cost little to make.
struct Lowered {
  ggml_context_ptr arena;
  ggml_cgraph* graph = nullptr;
  std::vector<std::pair<ggml_tensor*, std::vector<std::byte>>> inputs;
  std::vector<ggml_tensor*> outputs;
};

Lowered lower(const graph::Graph& graph, const Inputs& inputs, const Target& target);

}  // namespace hearth::ggml
