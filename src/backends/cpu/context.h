#pragma once

#include <vector>

#include "base/mapping.h"
#include "graph/program.h"
#include "kernels/instruction_set.h"

namespace hearth::cpu {

/// Bytes of one tile of a head whose keys take `key_bytes`, and its values as many.
inline std::size_t packed_head_bytes(std::size_t key_bytes) { return 2 * key_bytes + kernels::kTile * sizeof(float); }

inline kernels::PackedHead packed_head_at(std::byte* start, std::size_t key_bytes, int length,
                                          std::span<const float> score_bias) {
  return {start, start + key_bytes, reinterpret_cast<float*>(start + 2 * key_bytes), length,
          score_bias.empty() ? nullptr : score_bias.data()};
}

/// Where one state lies in every context of its program.
struct PlacedState : graph::State {
  /// Its place among the module's states.
  int index = 0;
  /// How much the states of its kind before it take: floats of recurrent state, tiles of a cross or slot cache's
  /// width, or bytes of a page.
  std::size_t offset = 0;
  /// For a paged cache.
  const kernels::PagedKernels* paged = nullptr;
};

/// The places of all of a module's states, and the sizes that they add up to.
struct StateLayout {
  StateLayout(const graph::Module& module, const kernels::InstructionSet& set, Precision precision);
  const PlacedState& find(const graph::State& state) const;

  std::vector<PlacedState> states;
  std::size_t block_bytes;
  std::size_t slot_entry_bytes;
  std::size_t recurrent_floats = 0;
  std::size_t cross_tiles = 0;
  std::size_t slot_tiles = 0;
  /// A page holds all layers, so that the pool takes memory from its start on.
  std::size_t page_bytes = 0;
  // The largest capacity of each kind of cache.
  int cross_rows = 0;
  int slots = 0;
  int pages = 0;
};

/// Reserves room for every cache at its capacity, but only the pages that a run touches take memory.
class Context final : public graph::Context {
 public:
  explicit Context(const StateLayout& layout);

  /// The hidden state, padded to whole tiles, and after it the cell state.
  float* recurrent(const PlacedState& state) { return &recurrent_[state.offset]; }

  void copy_recurrent_states(const graph::Context& other) override {
    recurrent_ = static_cast<const Context&>(other).recurrent_;
  }

  /// Empties all cross caches, and lays them end to end for inputs of up to this many rows, in the order in which a
  /// decoder step reads them.
  void reset_cross_caches(int rows);
  /// `key_bias` is empty, or padded to whole tiles.
  void begin_cross_cache(const PlacedState& state, int rows, std::span<const float> key_bias);
  /// One tile of the cache's width. Reading a cache that is empty is an std::logic_error.
  kernels::PackedHead cross_cache(const PlacedState& state, int tile) const;

  /// The entries of one tile of the cache's width.
  std::byte* slot_cache(const PlacedState& state, int tile) const {
    return slots_.data() + (state.offset + tile) * slot_tile_stride();
  }
  std::size_t slot_tile_stride() const { return layout_.slot_entry_bytes * layout_.slots; }

  kernels::PagedHead paged_head(const PlacedState& state, int head, std::span<const int> table) const;
  void copy_page(int from, int to) override;

 private:
  struct CrossContents {
    int rows = 0;
    std::vector<float> key_bias;
  };

  std::size_t cross_key_bytes(int rows) const;

  const StateLayout& layout_;
  std::vector<float> recurrent_;
  Mapping cross_;
  Mapping slots_;
  Mapping pages_;
  /// One for each of the module's states.
  std::vector<CrossContents> cross_contents_;
  int cross_rows_ = 0;
};

}  // namespace hearth::cpu
