#include "backends/openvino/context.h"

namespace hearth::openvino {
namespace {

ov::Tensor rows_of(const ov::Tensor& tensor, std::size_t first, std::size_t count) {
  ov::Coordinate end = tensor.get_shape();
  end[0] = first + count;
  return {tensor, {first, 0, 0, 0}, end};
}

/// The GPU plugin copies a region to a region, but not a whole tensor to one. So every copy between rows comes here.
void copy_rows(const ov::Tensor& from, std::size_t first, const ov::Tensor& to, std::size_t place, std::size_t count) {
  rows_of(from, first, count).copy_to(rows_of(to, place, count));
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
    // A mask does not hide a NaN.
    const ov::Tensor larger = compiler_.allocate_zeros(layout.shape<ov::Shape>(capacity));
    if (past.capacity > 0) {
      past.tensor.set_shape(layout.shape<ov::Shape>(past.capacity));
      copy_rows(past.tensor, 0, larger, 0, past.capacity);
    }
    past = {larger, capacity};
  }
  past.tensor.set_shape(layout.shape<ov::Shape>(slots));
  return past.tensor;
}

void Context::store(std::size_t group, std::span<const int> slots, const ov::Tensor& fresh, int first_row) {
  const ov::Tensor& cache = past(group, std::ranges::max(slots) + 1);
  for (std::size_t first = 0, end = 1; first < slots.size(); first = end++) {
    while (end < slots.size() && slots[end] == slots[end - 1] + 1) ++end;
    copy_rows(fresh, first_row + first, cache, slots[first], end - first);
  }
}

}  // namespace hearth::openvino
