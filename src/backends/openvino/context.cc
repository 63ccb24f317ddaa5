#include "backends/openvino/context.h"

#include <cstring>

namespace hearth::openvino {
namespace {

ov::Tensor rows_of(const ov::Tensor& tensor, std::size_t first, std::size_t count) {
  ov::Coordinate end = tensor.get_shape();
  end[0] = first + count;
  return {tensor, {first, 0, 0, 0}, end};
}

}  // namespace

// Tensors are allocated at their largest. A smaller shape then keeps their memory, and what is in it.

std::span<const ov::Tensor> Context::cross_cache(const graph::State& cache, int rows) {
  CrossCache& kept = cross_caches_[cache.name];
  if (kept.rows == rows) return kept.parts;
  for (std::size_t part = 0; part < kCrossParts.size(); ++part) {
    if (part == kept.parts.size())
      kept.parts.push_back(compiler_.allocate(cross_shape<ov::Shape>(cache, kCrossParts[part], cache.capacity)));
    kept.parts[part].set_shape(cross_shape<ov::Shape>(cache, kCrossParts[part], rows));
  }
  kept.rows = rows;
  return kept.parts;
}

const ov::Tensor& Context::past(std::size_t group, int slots) {
  const SlotGroup& layout = compiler_.slot_groups()[group];
  Past& past = pasts_[group];
  if (slots > past.capacity) {
    const int capacity = feed::slots_to_allocate(slots, layout.caches.front().capacity);
    const ov::Tensor larger = compiler_.allocate(layout.shape<ov::Shape>(capacity));
    // A mask does not hide a NaN.
    ov::Tensor zeros(larger.get_element_type(), larger.get_shape());
    std::memset(zeros.data(), 0, zeros.get_byte_size());
    zeros.copy_to(larger);
    if (past.capacity > 0) {
      past.tensor.set_shape(layout.shape<ov::Shape>(past.capacity));
      // The GPU plugin copies a region to a region, but not a whole tensor to one.
      rows_of(past.tensor, 0, past.capacity).copy_to(rows_of(larger, 0, past.capacity));
    }
    past = {larger, capacity};
  }
  past.tensor.set_shape(layout.shape<ov::Shape>(slots));
  return past.tensor;
}

void Context::store(std::size_t group, std::span<const int> slots, const ov::Tensor& fresh) {
  const ov::Tensor& cache = past(group, std::ranges::max(slots) + 1);
  for (std::size_t first = 0, end = 1; first < slots.size(); first = end++) {
    while (end < slots.size() && slots[end] == slots[end - 1] + 1) ++end;
    rows_of(fresh, first, end - first).copy_to(rows_of(cache, slots[first], end - first));
  }
}

}  // namespace hearth::openvino
