// Attention of one head, written once for any precision.

#pragma once

#include "kernels/linear-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

inline void column_means(ConstRows rows, int count, float* means) {
  Floats sums[kTileVectors];
  set_to_zero(sums);
  for (int row = 0; row < count; ++row) {
    for (int v = 0; v < kTileVectors; ++v) sums[v] += load(rows[row] + v * kLanes);
  }
  for (int v = 0; v < kTileVectors; ++v) store(sums[v] / splat(static_cast<float>(count)), means + v * kLanes);
}

/// (rows - mean) * factor for up to 64 rows, and zeros after them.
inline void centre_tile(ConstRows rows, int count, const float* mean, float factor, TileRow* tile) {
  for (int row = 0; row < kTile; ++row) {
    for (int at = 0; at < kTile; at += kLanes) {
      store(row < count ? (load(rows[row] + at) - load(mean + at)) * splat(factor) : hn::Zero(kF32), tile[row] + at);
    }
  }
}

template <typename Format>
void pack_head_as_weights(const Head& head, const PackedHead& packed) {
  using Block = typename Format::Block;
  HWY_ALIGN TileRow key_mean;
  HWY_ALIGN TileRow tile[kTile];
  column_means(head.keys, head.length, key_mean);
  column_means(head.values, head.length, packed.value_mean);
  for (int first = 0; first < head.length; first += kTile) {
    centre_tile(head.keys.from(first), head.length - first, key_mean, 1, tile);
    pack_weights<Format>({tile[0], kTile}, 1, reinterpret_cast<Block*>(packed.keys) + first / kTile);
    centre_tile(head.values.from(first), head.length - first, packed.value_mean, 1, tile);
    Format::make_block(tile, reinterpret_cast<Block*>(packed.values)[first / kTile]);
  }
}

template <typename Format>
void pack_head_as_spans(const Head& head, float scale, const PackedHead& packed) {
  auto* keys = reinterpret_cast<typename Format::Span*>(packed.keys);
  auto* values = reinterpret_cast<typename Format::Span*>(packed.values);
  HWY_ALIGN TileRow key_mean;
  HWY_ALIGN TileRow tile[kTile];
  HWY_ALIGN TileRow transposed[kTile];
  column_means(head.keys, head.length, key_mean);
  column_means(head.values, head.length, packed.value_mean);
  for (int first = 0; first < head.length; first += kTile) {
    centre_tile(head.keys.from(first), head.length - first, key_mean, scale * std::numbers::log2e_v<float>, tile);
    for (int key = 0; key < kTile; key += kSpansAtOnce)
      Format::make_spans({tile[key], kTile}, kSpansAtOnce, keys + first + key);
    centre_tile(head.values.from(first), head.length - first, packed.value_mean, 1, tile);
    transpose_tile({tile[0], kTile}, transposed);
    for (int channel = 0; channel < kTile; channel += kSpansAtOnce) {
      Format::make_spans_for_unsigned({transposed[channel], kTile}, kSpansAtOnce, values + first + channel);
    }
  }
}

/// For each query, what it takes to merge the softmax of one tile of keys with those of the others.
struct TileSoftmax {
  TileRow peaks;
  TileRow sums;
};

/// Turns scores, [key][query] and in powers of 2, into weights relative to each query's peak within this tile.
template <typename Format>
HWY_INLINE void weigh_tile(TileRow* scores, typename Format::Block& weights, TileSoftmax& softmax) {
  for (int column = 0; column < kTile; column += kLanes) {
    Floats peaks[4];
    for (int place = 0; place < 4; ++place) peaks[place] = load(scores[place] + column);
    for (int key = 4; key < kTile; key += 4) {
      for (int place = 0; place < 4; ++place) peaks[place] = hn::Max(peaks[place], load(scores[key + place] + column));
    }
    const Floats peak = hn::Max(hn::Max(peaks[0], peaks[1]), hn::Max(peaks[2], peaks[3]));
    Floats sums[2];
    set_to_zero(sums);
    const auto weight_of = [&](int key, int half) HWY_ATTR {
      const Floats score = load(scores[key] + column);
      const Floats weight = Format::kExact ? exp2(score - peak) : rough_exp2(score, peak);
      sums[half] += weight;
      return weight;
    };
    Format::make_unsigned_columns(weight_of, scores, column, weights);
    store(peak, softmax.peaks + column);
    store(sums[0] + sums[1], softmax.sums + column);
  }
}

/// Rescales each tile's weights so that a query's weights over all tiles add up to 1.
template <typename Format>
void normalise_tiles(typename Format::Block* weights, const TileSoftmax* softmaxes, int tiles) {
  for (int column = 0; column < kTile; column += kLanes) {
    Floats peak = load(softmaxes[0].peaks + column);
    for (int tile = 1; tile < tiles; ++tile) peak = hn::Max(peak, load(softmaxes[tile].peaks + column));
    Floats sum = hn::Zero(kF32);
    for (int tile = 0; tile < tiles; ++tile) {
      sum = hn::MulAdd(exp2(load(softmaxes[tile].peaks + column) - peak), load(softmaxes[tile].sums + column), sum);
    }
    for (int tile = 0; tile < tiles; ++tile) {
      Format::scale_columns(exp2(load(softmaxes[tile].peaks + column) - peak) / sum, column, weights[tile]);
    }
  }
}

/// Works transposed, with the queries along the vector lanes, so that softmax needs no sums across lanes and its
/// result is the unsigned side of the next product. Only one 64 x 64 tile of scores exists at a time.
template <typename Format>
void attend(ConstRows queries, int count, std::span<const PackedHead> parts, std::byte* scratch, Destination output) {
  using Block = typename Format::Block;
  const auto spans = [](const std::byte* all, int index) {
    return reinterpret_cast<const typename Format::Span*>(all) + index * kTile;
  };
  const PackedHead& head = parts.front();
  const int tiles = ceil_div(head.length, kTile);
  auto* weights = reinterpret_cast<Block*>(scratch);
  auto* softmaxes = reinterpret_cast<TileSoftmax*>(weights + tiles);

  HWY_ALIGN TileRow tile[kTile];
  Block query_blocks[kMaxHeadTiles];
  for (int part = 0; part < std::ssize(parts); ++part) {
    centre_tile(queries.from(0, part * kTile), count, kZeros, 1, tile);
    pack_weights<Format>({tile[0], kTile}, 1, query_blocks + part);
  }

  for (int index = 0; index < tiles; ++index) {
    const int present = std::min(kTile, head.length - index * kTile);
    multiply_block<Format, false>(spans(head.keys, index), present, query_blocks[0], tile);
    for (int part = 1; part < std::ssize(parts); ++part) {
      multiply_block<Format, true>(spans(parts[part].keys, index), present, query_blocks[part], tile);
    }
    for (int key = 0; head.score_bias != nullptr && key < present; ++key) {
      const Floats bias = splat(head.score_bias[index * kTile + key] * std::numbers::log2e_v<float>);
      for (int at = 0; at < kTile; at += kLanes) store(load(tile[key] + at) + bias, tile[key] + at);
    }
    for (int key = present; key < kTile; ++key) std::ranges::fill(tile[key], -std::numeric_limits<float>::infinity());
    weigh_tile<Format>(tile, weights[index], softmaxes[index]);
  }
  normalise_tiles<Format>(weights, softmaxes, tiles);

  for (int part = 0; part < std::ssize(parts); ++part) {
    for (int channel = 0; channel < kTile; ++channel) std::ranges::fill(tile[channel], parts[part].value_mean[channel]);
    for (int index = 0; index < tiles; ++index) {
      multiply_block<Format, true>(spans(parts[part].values, index), kTile, weights[index], tile);
    }
    HWY_ALIGN TileRow results[kTile];
    transpose_tile({tile[0], kTile}, results);
    elementwise<Format>({results[0], kTile}, count, kTile, Activation::none, {}, output.from(0, part * kTile));
  }
}

template <typename Value>
struct CacheEntry {
  Value key[kTile];
  Value value[kTile];
};

template <typename Format>
void attend_cached(const CachedAttention& job) {
  constexpr int kEntriesAhead = 16;
  const auto entries = [&](int tile) {
    return reinterpret_cast<const CacheEntry<typename Format::CacheValue>*>(job.cache + tile * job.tile_stride);
  };
  const int length = static_cast<int>(job.slots.size());
  std::fill_n(job.scratch, length, 0.F);
  for (int tile = 0; tile < job.tiles; ++tile) {
    const float* query = job.query + tile * kTile;
    for (int position = 0; position < length; ++position) {
      // The slots hide the order of the reads from the processor, and the values are wanted next.
      const auto* ahead = entries(tile) + job.slots[std::min(position + kEntriesAhead, length - 1)];
      for (std::size_t at = 0; at < sizeof *ahead; at += 64)
        __builtin_prefetch(reinterpret_cast<const std::byte*>(ahead) + at);
      const auto* key = entries(tile)[job.slots[position]].key;
      Floats sum = hn::Zero(kF32);
      for (int at = 0; at < kTile; at += kLanes) sum = hn::MulAdd(load(query + at), load(key + at), sum);
      job.scratch[position] += hn::ReduceSum(kF32, sum) * job.scale;
    }
  }
  softmax(job.scratch, length);
  for (int tile = 0; tile < job.tiles; ++tile) {
    Floats sums[kTileVectors];
    set_to_zero(sums);
    for (int position = 0; position < length; ++position) {
      const auto* value = entries(tile)[job.slots[position]].value;
      const Floats weight = splat(job.scratch[position]);
      for (int v = 0; v < kTileVectors; ++v) sums[v] = hn::MulAdd(weight, load(value + v * kLanes), sums[v]);
    }
    HWY_ALIGN TileRow result;
    for (int v = 0; v < kTileVectors; ++v) store(sums[v], result + v * kLanes);
    write_tile<Format>({result}, 1, job.output.from(0, tile * kTile));
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
