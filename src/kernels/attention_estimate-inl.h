// XAttention's estimate: for each cell of stride x stride scores, the mean of its antidiagonal.

#pragma once

#include "kernels/paged_attention-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

template <typename Format>
std::size_t estimate_scratch_bytes(const AttentionEstimate& job) {
  return sizeof(typename Format::Block) * job.stride * job.cache.tiles +
         sizeof(TileRow) * round_up(job.first_group + job.groups, kStripRows);
}

/// `cells` has a row for each group of keys and a column for each group of queries. A key at place t of its group meets
/// only the queries at place stride - 1 - t, which `queries` has in square t.
template <typename Format>
void score_cells(const AttentionEstimate& job, const typename Format::Block* queries, TileRow* cells) {
  const int key_groups = job.first_group + job.groups;
  const int last_page = (key_groups * job.stride - 1) / kTile;
  for (int group = 0; group < key_groups; group += kStripRows) {
    std::memset(cells + group, 0, kStripRows * sizeof(TileRow));
    const int next_page = std::min(last_page, (group + kStripRows) * job.stride / kTile);
    for (int place = 0; place < job.stride; ++place) {
      Page<Format>(job.cache, next_page).prefetch(place, 2 * job.stride);
      for (int tile = 0; tile < job.cache.tiles; ++tile) {
        const Lane* keys[kStripRows];
        for (int row = 0; row < kStripRows; ++row) {
          const unsigned position = std::min(group + row, key_groups - 1) * job.stride + place;
          keys[row] = Page<Format>(job.cache, position / kTile).keys(tile)[0] + position % kTile;
        }
        HWY_UNROLL(1)
        for (int column = 0; column < job.groups; column += kStrip) {
          asm volatile("" ::: "memory");
          score_keys<Format, false>(keys, queries[place * job.cache.tiles + tile], column, nullptr, cells + group);
        }
      }
    }
  }
}

/// Softmax down one vector of columns, summed over each block of keys.
inline void sum_blocks(const AttentionEstimate& job, TileRow* cells, int column) {
  const int key_groups = job.first_group + job.groups;
  const int groups_per_block = job.block_size / job.stride;
  const int blocks = ceil_div(key_groups, groups_per_block);
  const Ints own_group = hn::Iota(kI32, job.first_group + column);
  for (int group = job.first_group; group < key_groups; ++group) {
    const auto ahead = hn::RebindMask(kF32, hn::Set(kI32, group) > own_group);
    store(hn::IfThenElse(ahead, splat(kHidden), load(cells[group] + column)), cells[group] + column);
  }
  Floats peak = splat(kHidden);
  for (int group = 0; group < key_groups; ++group) peak = hn::Max(peak, load(cells[group] + column));
  Floats total = hn::Zero(kF32);
  for (int block = 0; block < blocks; ++block) {
    Floats sum = hn::Zero(kF32);
    for (int group = block * groups_per_block; group < std::min(key_groups, (block + 1) * groups_per_block); ++group) {
      sum += exp2(load(cells[group] + column) - peak);
    }
    store(sum, job.mass[block] + column);
    total += sum;
  }
  for (int block = 0; block < blocks; ++block) store(load(job.mass[block] + column) / total, job.mass[block] + column);
}

template <typename Format>
void estimate_attention(const AttentionEstimate& job) {
  auto* queries = reinterpret_cast<typename Format::Block*>(job.scratch);
  auto* cells = reinterpret_cast<TileRow*>(queries + job.stride * job.cache.tiles);
  const float factor = job.scale / static_cast<float>(job.stride) * std::numbers::log2e_v<float>;
  for (int place = 0; place < job.stride; ++place) {
    for (int tile = 0; tile < job.cache.tiles; ++tile) {
      const ConstRows opposite{job.queries[job.stride - 1 - place] + tile * kTile, job.queries.stride * job.stride};
      pack_queries<Format>(opposite, job.groups, factor, queries[place * job.cache.tiles + tile]);
    }
  }
  score_cells<Format>(job, queries, cells);
  for (int column = 0; column < job.groups; column += kLanes) sum_blocks(job, cells, column);
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
