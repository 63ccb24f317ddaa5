#pragma once

#include "backends/feed/context.h"
#include "backends/openvino/compiler.h"

namespace hearth::openvino {

/// Its tensors are allocated by the first run that needs them.
class Context final : public feed::Context {
 public:
  explicit Context(const Compiler& compiler) : compiler_(compiler), pasts_(compiler.slot_groups().size()) {}

  /// A cross-attention KV cache's tensors in the order of kCrossParts, at that length.
  std::span<const ov::Tensor> cross_cache(const graph::State& cache, int rows);

  /// The first slots of a SlotGroup's tensor, until the next call.
  const ov::Tensor& past(std::size_t group, int slots);
  /// Copies a run's new keys and values, from `first_row` on, to these slots.
  void store(std::size_t group, std::span<const int> slots, const ov::Tensor& fresh, int first_row);

 private:
  struct CrossCache {
    std::vector<ov::Tensor> parts;
    int rows = 0;
  };
  struct Past {
    ov::Tensor tensor;
    int capacity = 0;
  };

  const Compiler& compiler_;
  std::map<std::string, CrossCache> cross_caches_;
  std::vector<Past> pasts_;
};

}  // namespace hearth::openvino
