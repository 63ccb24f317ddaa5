// Binds the kernels of one instruction set to the Kernels interface.

#pragma once

#include "kernels/attention-inl.h"
#include "kernels/attention_estimate-inl.h"
#include "kernels/convolution-inl.h"
#include "kernels/f32-inl.h"
#include "kernels/instruction_set.h"
#include "kernels/int8-inl.h"
#include "kernels/k_quantiser-inl.h"
#include "kernels/linear-inl.h"
#include "kernels/matmul_attention-inl.h"
#include "kernels/row_scaled-inl.h"
#include "kernels/stored_linear-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

template <typename Format>
class KernelsOf final : public Kernels {
  using Block = typename Format::Block;
  using Int4Block = typename Format::Int4Block;
  using Entry = CacheEntry<typename Format::CacheValue>;

 public:
  std::string_view layout() const override { return Format::kLayout; }
  std::size_t span_bytes() const override { return sizeof(typename Format::Span); }
  std::size_t block_bytes() const override { return sizeof(Block); }

  void hadamard(float* values, std::size_t spans) const override {
    for (; spans > 0; --spans, values += kTile) hadamard_span(values, values);
  }

  void pack_weights(ConstRows weights, int input_tiles, std::byte* blocks) const override {
    HEARTH_TARGET::pack_weights<Format>(weights, input_tiles, reinterpret_cast<Block*>(blocks));
  }
  void unpack_weights(const std::byte* blocks, int input_tiles, int output, float* weights) const override {
    const Block* strip = reinterpret_cast<const Block*>(blocks) + output / kTile * input_tiles;
    for (int input = 0; input < input_tiles * kTile; ++input) {
      weights[input] = Format::weight(strip[input / kTile], input % kTile, output % kTile);
    }
  }

  void linear(const Linear& job) const override {
    static_assert(sizeof(GroupSums) == kStripScratchBytes);
    if (job.strips != nullptr) return stored_linear(job);
    job.int4 ? HEARTH_TARGET::linear<Format, Int4Block>(job) : HEARTH_TARGET::linear<Format, Block>(job);
  }
  const RowScaledKernels* row_scaled() const override {
#ifdef HEARTH_HAS_DOT_PRODUCT
    static constexpr RowScaled kRowScaled;
    if (!Format::kExact) return &kRowScaled;
#endif
    return nullptr;
  }

  std::size_t int4_block_bytes() const override { return Format::kExact ? 0 : sizeof(Int4Block); }
  void pack_int4_weights(ConstRows weights, int input_tiles, std::byte* blocks) const override {
    HEARTH_TARGET::pack_weights<Format>(weights, input_tiles, reinterpret_cast<Int4Block*>(blocks));
  }
  void quantise_strip(ConstRows weights, int input_tiles, ElementType type, std::byte* strip) const override {
    HEARTH_TARGET::quantise_strip(weights, input_tiles, type, strip);
  }

  void norm(const Norm& job) const override { HEARTH_TARGET::norm<Format>(job); }
  void elementwise(ConstRows input, int rows, int width, Activation activation, ConstRows residual,
                   Destination output) const override {
    HEARTH_TARGET::elementwise<Format>(input, rows, width, activation, residual, output);
  }
  void convolve_depthwise(const DepthwiseConvolution& job) const override {
    job.has_one_input_channel ? HEARTH_TARGET::convolve_depthwise<Format, true>(job)
                              : HEARTH_TARGET::convolve_depthwise<Format, false>(job);
  }

  void pack_head_as_weights(const Head& head, const PackedHead& packed) const override {
    HEARTH_TARGET::pack_head_as_weights<Format>(head, packed);
  }
  void matmul_attention(const MatmulAttention& job) const override { MatmulAttender<Format>(job).attend(); }
  void attention_scores(const MatmulAttention& job) const override { MatmulAttender<Format>(job).write_scores(); }
  std::size_t matmul_attention_scratch_bytes(int rows, int length) const override {
    return MatmulAttender<Format>::scratch_bytes(rows, length);
  }

  void pack_head_as_spans(const Head& head, float scale, const PackedHead& packed) const override {
    HEARTH_TARGET::pack_head_as_spans<Format>(head, scale, packed);
  }
  void attend(ConstRows queries, int count, std::span<const PackedHead> head, std::byte* scratch,
              Destination output) const override {
    HEARTH_TARGET::attend<Format>(queries, count, head, scratch, output);
  }
  std::size_t attend_scratch_bytes(int length) const override {
    return ceil_div(length, kTile) * (sizeof(Block) + sizeof(TileSoftmax));
  }

  std::size_t cache_entry_bytes() const override { return sizeof(Entry); }
  void write_cache_entry(const float* key, const float* value, std::byte* entry) const override {
    for (int at = 0; at < kTile; at += kLanes) {
      store(load(key + at), reinterpret_cast<Entry*>(entry)->key + at);
      store(load(value + at), reinterpret_cast<Entry*>(entry)->value + at);
    }
  }
  void attend_cached(const CachedAttention& job) const override { HEARTH_TARGET::attend_cached<Format>(job); }
};

template <typename Format>
class PagedKernelsOf final : public PagedKernels {
 public:
  std::size_t page_bytes(int tiles) const override { return Page<Format>::bytes(tiles); }
  void store(const Head& added, int first_position, const PagedHead& cache) const override {
    const Page<Format> page(cache, first_position / kTile);
    for (int row = 0; row < added.length; ++row) {
      page.store_key(added.keys[row], first_position % kTile + row);
      page.store_value(added.values[row], first_position % kTile + row);
    }
  }

  void attend_tile(const TileAttention& job) const override { TileAttender<Format>(job).run(); }
  void attend_row(const RowAttention& job) const override { HEARTH_TARGET::attend_row<Format>(job); }

  std::size_t estimate_scratch_bytes(const AttentionEstimate& job) const override {
    return HEARTH_TARGET::estimate_scratch_bytes<Format>(job);
  }
  void estimate(const AttentionEstimate& job) const override { estimate_attention<Format>(job); }
};

template <typename Format>
KernelSet kernel_set() {
  static constexpr KernelsOf<Format> kKernels;
  static constexpr PagedKernelsOf<Format> kPaged;
  return {&kKernels, &kPaged};
}

/// See Target::multiply_at_peak.
inline double multiply_at_peak(int rounds) {
  Bytes left = hn::Set(kU8, 3);
  const Bytes right = hn::Set(kU8, rounds);
  std::conditional_t<kHasMatrixProduct, Ints, BoundedSum> sums[12] = {};
  for (int round = 0; round < rounds; ++round) {
    for (auto& sum : sums) {
      keep_in_register(left);
#ifdef HEARTH_HAS_I8MM
      add_matrix_product(left, right, sum);
#else
      sum.add(left, right);
#endif
    }
  }
  return 2.0 * rounds * std::size(sums) * sizeof right * (kHasMatrixProduct ? 2 : 1);
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
