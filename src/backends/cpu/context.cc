#include "backends/cpu/context.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace hearth::cpu {

using kernels::kTile;

StateLayout::StateLayout(const graph::Module& module, const kernels::InstructionSet& set, Precision precision)
    : block_bytes(set.kernels(precision).block_bytes()), slot_entry_bytes(set.kernels(precision).cache_entry_bytes()) {
  for (const graph::State& state : graph::states_of(module)) {
    PlacedState placed{state, static_cast<int>(states.size())};
    const auto take = [&](std::size_t& total, std::size_t size) { placed.offset = std::exchange(total, total + size); };
    switch (state.kind) {
      case graph::State::Kind::recurrent:
        take(recurrent_floats, 2 * round_up(state.width, kTile));
        break;
      case graph::State::Kind::cross_cache:
        take(cross_tiles, state.width / kTile);
        cross_rows = std::max(cross_rows, state.capacity);
        break;
      case graph::State::Kind::slot_cache:
        take(slot_tiles, state.width / kTile);
        slots = std::max(slots, state.capacity);
        break;
      case graph::State::Kind::paged_cache:
        placed.paged = &set.paged_kernels(state.is_exact ? Precision::f32 : Precision::int8);
        take(page_bytes, placed.paged->page_bytes(state.head_size / kTile) * (state.width / state.head_size));
        pages = std::max(pages, state.capacity);
        break;
    }
    states.push_back(std::move(placed));
  }
}

const PlacedState& StateLayout::find(const graph::State& state) const {
  return *std::ranges::find(states, state.name, &PlacedState::name);
}

Context::Context(const StateLayout& layout)
    : layout_(layout),
      recurrent_(layout.recurrent_floats),
      cross_(Mapping::zeroed(layout.cross_tiles * packed_head_bytes(cross_key_bytes(layout.cross_rows)))),
      slots_(Mapping::zeroed(layout.slot_tiles * slot_tile_stride())),
      pages_(Mapping::zeroed(layout.page_bytes * layout.pages)),
      cross_contents_(layout.states.size()) {
  cross_.prefer_huge_pages();
  pages_.prefer_huge_pages();
}

void Context::reset_cross_caches(int rows) {
  cross_rows_ = rows;
  for (CrossContents& contents : cross_contents_) contents.rows = 0;
}

void Context::begin_cross_cache(const PlacedState& state, int rows, std::span<const float> key_bias) {
  cross_contents_[state.index].rows = rows;
  cross_contents_[state.index].key_bias.assign(key_bias.begin(), key_bias.end());
}

kernels::PackedHead Context::cross_cache(const PlacedState& state, int tile) const {
  const auto& [rows, key_bias] = cross_contents_[state.index];
  if (rows == 0) fail<std::logic_error>("the cross cache '{}' has not been filled", state.name);
  const std::size_t bytes = cross_key_bytes(cross_rows_);
  return packed_head_at(cross_.data() + (state.offset + tile) * packed_head_bytes(bytes), bytes, rows, key_bias);
}

kernels::PagedHead Context::paged_head(const PlacedState& state, int head, std::span<const int> table) const {
  const int tiles = state.head_size / kTile;
  return {pages_.data() + state.offset + head * state.paged->page_bytes(tiles), layout_.page_bytes, table, tiles};
}

void Context::copy_page(int from, int to) {
  std::memmove(pages_.data() + to * layout_.page_bytes, pages_.data() + from * layout_.page_bytes, layout_.page_bytes);
}

std::size_t Context::cross_key_bytes(int rows) const { return ceil_div(rows, kTile) * layout_.block_bytes; }

}  // namespace hearth::cpu
