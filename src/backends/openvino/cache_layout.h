#pragma once

#include <array>
#include <vector>

#include "graph/program.h"

// How a context's KV caches lie in tensors.

namespace hearth::openvino {

/// Slot caches that have one shape and are used by the same graphs. They share one tensor, so that a step has one input
/// and one copy for all its layers.
struct SlotGroup {
  std::vector<graph::State> caches;
  /// Whether each graph of the module uses them.
  std::vector<bool> is_used_by;

  /// [rows, 2 x caches, heads, head size]: each cache's keys, and then its values.
  template <typename Shape>
  Shape shape(const typename Shape::value_type& rows) const {
    const graph::State& cache = caches.front();
    using Size = Shape::value_type;
    return Shape{rows, Size(2 * caches.size()), Size(cache.width / cache.head_size), Size(cache.head_size)};
  }
};

std::vector<SlotGroup> group_slot_caches(const graph::Module& module);

/// The tensors of a cross-attention KV cache. The bias also hides the padding.
enum class CrossPart { keys, values, bias };
constexpr std::array kCrossParts = {CrossPart::keys, CrossPart::values, CrossPart::bias};

/// Keys are kept transposed, or the CPU plugin would transpose them for every token.
template <typename Shape>
Shape cross_shape(const graph::State& cache, CrossPart part, const typename Shape::value_type& rows) {
  using Size = Shape::value_type;
  const Size heads = cache.width / cache.head_size;
  const Size head_size = cache.head_size;
  if (part == CrossPart::bias) return Shape{1, 1, 1, rows};
  return part == CrossPart::keys ? Shape{1, heads, head_size, rows} : Shape{1, heads, rows, head_size};
}

}  // namespace hearth::openvino
