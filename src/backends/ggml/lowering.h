#pragma once

#include "backends/feed/feed.h"
#include "backends/ggml/builder.h"
#include "backends/ggml/context.h"

namespace hearth::ggml {

/// One run of a graph, whose tensors are yet to be allocated. ggml's graphs have fixed shapes but cost little to make.
struct Lowered {
  ggml_context_ptr arena;
  ggml_cgraph* graph = nullptr;
  std::vector<std::pair<ggml_tensor*, std::vector<std::byte>>> inputs;
  std::vector<ggml_tensor*> outputs;
  /// The states that contexts keep on the host, and the tensors that hold their next values.
  std::vector<std::pair<ggml_tensor*, std::vector<float>*>> host_states;
};

/// Also makes room in the KV caches of the piece's contexts.
Lowered lower(const graph::Graph& graph, const feed::Feed& feed, const feed::Piece& piece, const Target& target);

}  // namespace hearth::ggml
