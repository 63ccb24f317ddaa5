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

Context::Context(const Compiler& compiler) : compiler_(compiler), shape_(compiler.module().context) {
  for (int index = 0; index < 2 * shape_.layers; ++index)
    memory_.push_back(compiler.allocate(memory_shape<ov::Shape>(index, shape_.heads, shape_.memory_rows)));
}

void Context::begin_window(std::vector<float> bias) {
  bias_ = std::move(bias);
  for (std::size_t index = 0; index < memory_.size(); ++index)
    memory_[index].set_shape(memory_shape<ov::Shape>(index, shape_.heads, bias_.size()));
}

ov::Shape Context::cache_shape(std::size_t slots) const {
  return {slots, memory_.size(), static_cast<std::size_t>(shape_.heads), graph::kHeadSize};
}

const ov::Tensor& Context::past(int slots) {
  if (slots > capacity_) {
    const int capacity = feed::cache_capacity(slots, shape_);
    const ov::Tensor larger = compiler_.allocate(cache_shape(capacity));
    // A mask does not hide a NaN.
    ov::Tensor zeros(larger.get_element_type(), larger.get_shape());
    std::memset(zeros.data(), 0, zeros.get_byte_size());
    zeros.copy_to(larger);
    if (capacity_ > 0) {
      cache_.set_shape(cache_shape(capacity_));
      cache_.copy_to(rows_of(larger, 0, capacity_));
    }
    cache_ = larger;
    capacity_ = capacity;
  }
  cache_.set_shape(cache_shape(slots));
  return cache_;
}

void Context::store(feed::Tokens tokens, const ov::Tensor& fresh) {
  const ov::Tensor& cache = past(feed::slots_used(tokens));
  for (std::size_t first = 0, end = 1; first < tokens.size(); first = end++) {
    while (end < tokens.size() && tokens[end].slot() == tokens[end - 1].slot() + 1) ++end;
    rows_of(fresh, first, end - first).copy_to(rows_of(cache, tokens[first].slot(), end - first));
  }
}

}  // namespace hearth::openvino
