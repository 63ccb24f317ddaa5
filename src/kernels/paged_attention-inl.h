// Attention to a paged cache, a page at a time, with a running softmax. Scores are in powers of 2.

#pragma once

#include "kernels/page-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

/// The peak of a page of which a query sees nothing.
constexpr float kLowestPeak = -1e5F;

/// Softmax's weight, scaled so that the page's peak gets the largest code.
template <typename Format>
HWY_INLINE Floats weight_of(Floats score, Floats peak) {
  if constexpr (Format::kExact) return exp2(score - peak);
  return rough_exp2(score, peak - splat(std::log2(PageFormat<Format>::kLargestWeight)));
}

/// What the sums so far, and those of a new page, are multiplied by as they are added.
struct Blend {
  Floats old;
  Floats added;
};

HWY_INLINE Blend raise_peak(Floats& peak, Floats page_peak) {
  const Floats before = std::exchange(peak, hn::Max(peak, page_peak));
  return {exp2(before - peak), exp2(page_peak - peak)};
}

/// Works with the queries along the vectors, as attend() does.
template <typename Format>
class TileAttender {
  using Form = PageFormat<Format>;
  static constexpr int kSteps = Page<Format>::kSteps;

 public:
  explicit TileAttender(const TileAttention& job) : job_(job), count_(static_cast<int>(job.visible.size())) {
    for (int tile = 0; tile < job.cache.tiles; ++tile) {
      pack_queries<Format>(job.queries.from(0, tile * kTile), count_, job.scale * std::numbers::log2e_v<float>,
                           queries_[tile]);
      std::memset(sums_[tile], 0, sizeof sums_[tile]);
    }
    std::ranges::fill(peaks_, kLowestPeak);
    for (int query = 0; query < kTile; ++query) {
      const KeyRange range = job.visible[std::min(query, count_ - 1)];
      firsts_[query] = range.first;
      ends_[query] = range.end;
    }
  }

  void run() {
    const int latest_first = std::ranges::max(firsts_);
    const int earliest_end = std::ranges::min(ends_);
    const int strips = ceil_div(count_, kStrip);
    for (std::size_t at = 0; at < job_.pages.size(); ++at) {
      const int position = job_.pages[at] * kTile;
      const Page<Format> page(job_.cache, job_.pages[at]);
      const Page<Format> next(job_.cache, job_.pages[std::min(at + 1, job_.pages.size() - 1)]);
      for (int strip = 0; strip < strips; ++strip) {
        const int column = strip * kStrip;
        next.prefetch(2 * strip, 2 * strips);
        score<true>(page, 0, column);
        for (int tile = 1; tile < job_.cache.tiles; ++tile) score<false>(page, tile, column);
        if (position < latest_first || position + kTile > earliest_end) hide(position, column);
        next.prefetch(2 * strip + 1, 2 * strips);
        Blend blends[kStripVectors];
        for (int v = 0; v < kStripVectors; ++v) blends[v] = weigh(page, column + v * kLanes);
        for (int tile = 0; tile < job_.cache.tiles; ++tile) add_values(page, tile, column, blends);
      }
    }
    write_output();
  }

 private:
  template <bool Fresh>
  HWY_NOINLINE void score(const Page<Format>& page, int tile, int column) {
    const Lane* square = page.keys(tile)[0];
    HWY_UNROLL(1)
    for (int slot = 0; slot < kTile; slot += kStripRows) {
      const Lane* keys[kStripRows];
      for (int row = 0; row < kStripRows; ++row) keys[row] = square + slot + row;
      // Or the compiler would hold the whole strip of queries, and spill it.
      asm volatile("" ::: "memory");
      score_keys<Format, Fresh>(keys, queries_[tile], column, page.log_scales() + slot, scores_ + slot);
    }
  }

  void hide(int position, int column) {
    for (int at = column; at < column + kStrip; at += kLanes) {
      for (int slot = 0; slot < kTile; ++slot) {
        const Ints key = hn::Set(kI32, position + slot);
        const auto seen = hn::RebindMask(kF32, hn::And(key >= load(firsts_ + at), key < load(ends_ + at)));
        store(hn::IfThenElse(seen, load(scores_[slot] + at), splat(kHidden)), scores_[slot] + at);
      }
    }
  }

  HWY_INLINE Blend weigh(const Page<Format>& page, int column) {
    Floats tops[4];
    std::ranges::fill(tops, splat(kLowestPeak));
    for (int slot = 0; slot < kTile; slot += 4) {
      for (int place = 0; place < 4; ++place) tops[place] = hn::Max(tops[place], load(scores_[slot + place] + column));
    }
    const Floats top = hn::Max(hn::Max(tops[0], tops[1]), hn::Max(tops[2], tops[3]));
    const float* inverse_scales = page.inverse_scales();
    Floats sums[2];
    set_to_zero(sums);
    HWY_UNROLL(2)
    for (int step = 0; step < kSteps; ++step) {
      Floats weights[Form::kInputsPerLane];
      for (int place = 0; place < Form::kInputsPerLane; ++place) {
        const int slot = step * Form::kInputsPerLane + place;
        weights[place] = weight_of<Format>(load(scores_[slot] + column), top);
        sums[place % 2] = hn::MulAdd(weights[place], splat(inverse_scales[slot]), sums[place % 2]);
      }
      store(Form::pack_weights(weights), weights_[step] + column);
    }
    Floats peak = load(peaks_ + column);
    const Blend blend = raise_peak(peak, top);
    store(peak, peaks_ + column);
    store(hn::MulAdd(sums[0] + sums[1], blend.added, load(totals_ + column) * blend.old), totals_ + column);
    return blend;
  }

  HWY_NOINLINE void add_values(const Page<Format>& page, int tile, int column, const Blend (&blends)[kStripVectors]) {
    const Lane* square = page.values(tile)[0];
    HWY_UNROLL(1)
    for (int channel = 0; channel < kTile; channel += kStripRows) {
      const Lane* channels[kStripRows];
      for (int row = 0; row < kStripRows; ++row) channels[row] = square + channel + row;
      typename Form::ValueSum totals[kStripRows][kStripVectors] = {};
      asm volatile("" ::: "memory");
      multiply_strip<Format, false, kTile>(channels, weights_[0] + column, totals);
      for (int v = 0; v < kStripVectors; ++v) {
        const Blend blend = blends[v];
        for (int row = 0; row < kStripRows; ++row) {
          float* sum = sums_[tile][channel + row] + column + v * kLanes;
          store(hn::MulAdd(Form::finish(totals[row][v]), blend.added, load(sum) * blend.old), sum);
        }
      }
    }
  }

  void write_output() {
    for (int tile = 0; tile < job_.cache.tiles; ++tile) {
      transpose_tile({sums_[tile][0], kTile}, scores_);
      for (int query = 0; query < count_; ++query) {
        const Floats factor = splat(1 / totals_[query]);
        float* output = job_.output[query] + tile * kTile;
        for (int at = 0; at < kTile; at += kLanes) store(load(scores_[query] + at) * factor, output + at);
      }
    }
  }

  const TileAttention& job_;
  int count_;
  typename Format::Block queries_[kMaxHeadTiles];
  // Each has a column for each query.
  alignas(64) TileRow scores_[kTile];
  alignas(64) LaneRow weights_[kSteps];
  alignas(64) TileRow sums_[kMaxHeadTiles][kTile];
  alignas(64) TileRow peaks_;
  alignas(64) TileRow totals_ = {};
  alignas(64) LaneRow firsts_;
  alignas(64) LaneRow ends_;
};

/// Works with the keys along the vectors, and reads each page once for all the heads.
template <typename Format, int Heads>
class RowAttender {
  using Form = PageFormat<Format>;
  static constexpr int kSteps = Page<Format>::kSteps;
  static constexpr int kStrips = kTile / kStrip;

 public:
  explicit RowAttender(const RowAttention& job) : job_(job) {
    for (int head = 0; head < Heads; ++head) {
      peaks_[head] = splat(kLowestPeak);
      totals_[head] = hn::Zero(kF32);
      for (int tile = 0; tile < job.cache.tiles; ++tile) {
        const auto span = head_span<Format>(job.queries[head] + tile * kTile);
        hwy::CopyBytes<sizeof queries_[tile][head]>(&span, queries_[tile][head]);
        for (Lane& lane : queries_[tile][head]) lane ^= Form::kUnsignedOffset;
        query_scales_[tile][head] = Form::scale_of(span) * job.scale * std::numbers::log2e_v<float>;
      }
    }
  }

  void run() {
    const auto [first, end] = job_.visible;
    const int last = (end - 1) / kTile;
    for (int index = first / kTile; index <= last; ++index) {
      const Page<Format> page(job_.cache, index);
      const Page<Format> next(job_.cache, std::min(index + 1, last));
      for (int strip = 0; strip < kStrips; ++strip) {
        next.prefetch(strip, 2 * kStrips);
        for (int tile = 0; tile < job_.cache.tiles; ++tile) score(page, tile, strip * kStrip);
      }
      Blend blends[Heads];
      for (int head = 0; head < Heads; ++head) {
        std::fill(scores_[head], scores_[head] + std::max(0, first - index * kTile), kHidden);
        std::fill(scores_[head] + std::min(kTile, end - index * kTile), scores_[head] + kTile, kHidden);
        blends[head] = weigh(page, head);
      }
      for (int strip = 0; strip < kStrips; ++strip) {
        next.prefetch(kStrips + strip, 2 * kStrips);
        for (int tile = 0; tile < job_.cache.tiles; ++tile) add_values(page, tile, strip * kStrip, blends);
      }
    }
    for (int head = 0; head < Heads; ++head) {
      const float total = hn::ReduceSum(kF32, totals_[head]);
      job_.log_sums[head] = hn::GetLane(peaks_[head]) + std::log2(total);
      for (int at = 0; at < job_.cache.tiles * kTile; at += kLanes) {
        store(load(sums_[head] + at) * splat(1 / total), job_.output[head] + at);
      }
    }
  }

 private:
  HWY_INLINE void score(const Page<Format>& page, int tile, int column) {
    const LaneRow* keys = page.keys(tile);
    const Lane* rows[Heads];
    typename Form::ScoreSum totals[Heads][kStripVectors];
    for (int head = 0; head < Heads; ++head) {
      rows[head] = queries_[tile][head];
      for (int v = 0; v < kStripVectors; ++v)
        totals[head][v] = typename Form::ScoreSum(load(keys[page.kStartRow] + column + v * kLanes));
    }
    multiply_strip<Format, true, 1>(rows, keys[0] + column, totals);
    for (int head = 0; head < Heads; ++head) {
      for (int v = 0, at = column; v < kStripVectors; ++v, at += kLanes) {
        const Floats product = Form::finish(totals[head][v]) * splat(query_scales_[tile][head]);
        const Floats before = load((tile == 0 ? page.log_scales() : scores_[head]) + at);
        store(hn::MulAdd(product, hn::BitCast(kF32, load(keys[page.kScaleRow] + at)), before), scores_[head] + at);
      }
    }
  }

  HWY_INLINE Blend weigh(const Page<Format>& page, int head) {
    Floats top = splat(kLowestPeak);
    for (int at = 0; at < kTile; at += kLanes) top = hn::Max(top, load(scores_[head] + at));
    top = hn::MaxOfLanes(kF32, top);
    Floats sum = hn::Zero(kF32);
    for (int at = 0; at < kTile; at += kLanes) {
      const Floats weight = weight_of<Format>(load(scores_[head] + at), top);
      sum = hn::MulAdd(weight, load(page.inverse_scales() + at), sum);
      if constexpr (Format::kExact) {
        store(hn::BitCast(kI32, weight), weights_[head] + at);
      } else {
        const hn::Rebind<std::uint8_t, FloatTag> bytes;
        hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(weight)), bytes,
                   reinterpret_cast<std::uint8_t*>(weights_[head]) + at);
      }
    }
    const Blend blend = raise_peak(peaks_[head], top);
    totals_[head] = hn::MulAdd(sum, blend.added, totals_[head] * blend.old);
    return blend;
  }

  HWY_INLINE void add_values(const Page<Format>& page, int tile, int column, const Blend (&blends)[Heads]) {
    const Lane* rows[Heads];
    for (int head = 0; head < Heads; ++head) rows[head] = weights_[head];
    typename Form::ValueSum totals[Heads][kStripVectors] = {};
    multiply_strip<Format, true, 1>(rows, page.values(tile)[0] + column, totals);
    for (int head = 0; head < Heads; ++head) {
      for (int v = 0; v < kStripVectors; ++v) {
        float* sum = sums_[head] + tile * kTile + column + v * kLanes;
        const Floats product = Form::finish(totals[head][v]);
        store(hn::MulAdd(product, blends[head].added, load(sum) * blends[head].old), sum);
      }
    }
  }

  const RowAttention& job_;
  Lane queries_[kMaxHeadTiles][Heads][kSteps];
  float query_scales_[kMaxHeadTiles][Heads];
  alignas(64) TileRow scores_[Heads];
  alignas(64) Lane weights_[Heads][kSteps];
  alignas(64) float sums_[Heads][kMaxHeadTiles * kTile] = {};
  /// All lanes of a peak are the same, and those of a total have yet to be added up.
  Floats peaks_[Heads];
  Floats totals_[Heads];
};

template <typename Format, int Heads = kMaxRowHeads>
void attend_row(const RowAttention& job) {
  if (job.heads == Heads) return RowAttender<Format, Heads>(job).run();
  if constexpr (Heads > 1) attend_row<Format, Heads - 1>(job);
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
