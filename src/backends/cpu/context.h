#pragma once

#include <cstring>

#include "base/arithmetic.h"
#include "base/mapping.h"
#include "graph/program.h"
#include "kernels/paged_kernels.h"

namespace hearth::cpu {

/// Bytes of a head whose keys take `key_bytes`, and its values as many.
inline std::size_t packed_head_bytes(std::size_t key_bytes) { return 2 * key_bytes + kernels::kTile * sizeof(float); }

inline kernels::PackedHead packed_head_at(std::byte* start, std::size_t key_bytes, int length,
                                          std::span<const float> score_bias) {
  return {start, start + key_bytes, reinterpret_cast<float*>(start + 2 * key_bytes), length,
          score_bias.empty() ? nullptr : score_bias.data()};
}

/// Room for the longest input is reserved, but only the pages that an input touches take memory.
class Context final : public graph::Context {
 public:
  Context(const graph::ContextShape& shape, const kernels::Kernels& kernels, const kernels::PagedKernels& paged)
      : shape_(shape),
        block_bytes_(kernels.block_bytes()),
        entry_bytes_(kernels.cache_entry_bytes()),
        memory_(Mapping::zeroed(shape.layers * shape.heads * packed_head_bytes(key_bytes(shape.memory_rows)))),
        cache_(Mapping::zeroed(entry_bytes_ * shape.layers * shape.heads * shape.cache_slots)),
        head_page_bytes_(paged.page_bytes(shape.head_size / kernels::kTile)),
        pages_(Mapping::zeroed(head_page_bytes_ * shape.layers * shape.heads * shape.pages)) {
    memory_.prefer_huge_pages();
    pages_.prefer_huge_pages();
  }

  int memory_length() const { return memory_length_; }
  void shape_memory(int rows, std::span<const float> log_counts) {
    memory_length_ = rows;
    score_bias_.assign(log_counts.begin(), log_counts.end());
    score_bias_.resize(round_up<std::size_t>(log_counts.size(), kernels::kTile));
  }

  /// Heads lie end to end, in the order in which the decoder reads them.
  kernels::PackedHead memory(int layer, int head) const {
    const std::size_t bytes = key_bytes(memory_length_);
    return packed_head_at(memory_.data() + (layer * shape_.heads + head) * packed_head_bytes(bytes), bytes,
                          memory_length_, score_bias_);
  }

  std::byte* cache(int layer, int head, int slot = 0) const {
    return cache_.data() + entry_bytes_ * ((layer * shape_.heads + head) * shape_.cache_slots + slot);
  }

  void copy_page(int from, int to) override {
    std::memmove(paged_head(0, 0, {&to, 1}).page(0), paged_head(0, 0, {&from, 1}).page(0),
                 paged_head(0, 0, {}).page_stride);
  }

  /// A page holds all layers, so that the pool takes memory from its start on.
  kernels::PagedHead paged_head(int layer, int head, std::span<const int> table) const {
    return {pages_.data() + head_page_bytes_ * (layer * shape_.heads + head),
            head_page_bytes_ * shape_.layers * shape_.heads, table, shape_.head_size / kernels::kTile};
  }

 private:
  std::size_t key_bytes(int rows) const { return ceil_div(rows, kernels::kTile) * block_bytes_; }

  graph::ContextShape shape_;
  std::size_t block_bytes_;
  std::size_t entry_bytes_;
  Mapping memory_;
  Mapping cache_;
  std::size_t head_page_bytes_;
  Mapping pages_;
  int memory_length_ = 0;
  std::vector<float> score_bias_;
};

}  // namespace hearth::cpu
