#pragma once

#include <cstddef>
#include <span>

#include "hearth/model_options.h"

namespace hearth::kernels {

/// Every product is built from one step: rows of 64 values (spans) times a 64 x 64 block. Rows of floats are padded
/// with zeros to a multiple of this, so no kernel has a tail loop. It is also the size of an attention head.
constexpr int kTile = 64;

/// Rows that one call of Kernels::linear takes: their 64 float sums each, with one block, stay in a 32 kB L1 cache.
constexpr int kMaxLinearRows = 48;

/// Rows that one call of Kernels::estimate takes. With more, arithmetic and not memory bounds a product.
constexpr int kMaxEstimateRows = 6;

/// A head is at most this many tiles wide.
constexpr int kMaxHeadTiles = 4;

/// Rows of floats. The strides count floats.
template <typename Float>
struct BasicRows {
  Float* data = nullptr;
  std::ptrdiff_t stride = 0;
  /// From one tile of a row to its next. With another value than this, a row can be reached only tile by tile.
  std::ptrdiff_t tile_stride = kTile;

  Float* operator[](std::ptrdiff_t row) const { return data + row * stride; }
  /// `column` is where a tile starts.
  BasicRows from(std::ptrdiff_t row, int column = 0) const {
    return {(*this)[row] + column / kTile * tile_stride, stride, tile_stride};
  }
  operator BasicRows<const Float>() const { return {data, stride, tile_stride}; }
};
using Rows = BasicRows<float>;
using ConstRows = BasicRows<const float>;

/// The left side of a product: rows cut into spans, in the precision's own form. Span s of row r has the index
/// first + s * stride + r, so the rows that meet one block lie together.
struct Operand {
  std::byte* spans = nullptr;
  std::ptrdiff_t stride = 0;
  std::ptrdiff_t first = 0;
  /// Each span goes through Kernels::mix as it is written, to meet weights that did.
  bool mixed = false;

  Operand from(std::ptrdiff_t row, int column = 0) const {
    return {spans, stride, first + column / kTile * stride + row, mixed};
  }
};

/// Where a kernel writes: floats, an operand for the next product, or both. This is how quantisation is fused.
struct Destination {
  Rows floats;
  Operand operand;

  Destination from(std::ptrdiff_t row, int column = 0) const {
    return {floats.data != nullptr ? floats.from(row, column) : floats, operand.from(row, column)};
  }
};

enum class Activation { none, gelu, relu, silu, gelu_tanh };

/// output = activation(input * weights + bias) + residual
struct Linear {
  Operand input;
  /// At most kMaxLinearRows.
  int rows = 0;
  int input_tiles = 0;
  /// For each output tile, the blocks of its input tiles.
  const std::byte* weights = nullptr;
  int output_tiles = 0;
  const float* bias = nullptr;
  Activation activation = Activation::none;
  /// Optional, and may be the output.
  ConstRows residual;
  Destination output;
  /// The weights are coarse blocks.
  bool coarse = false;
  /// Each output tile has two strips of weights, and is activation(first product) * second product. No bias.
  bool gated = false;
};

struct LayerNorm {
  ConstRows input;
  int rows = 0;
  int width = 0;
  const float* gain = nullptr;
  /// Without one it is an RMS norm, which does not subtract the mean either.
  const float* bias = nullptr;
  float epsilon = 0;
  Destination output;
};

/// One head's keys and values, to be packed.
struct Head {
  ConstRows keys;
  ConstRows values;
  int length = 0;
};

/// A head's packed keys and values, each less its mean over the positions: that spends the codes on what tells
/// positions apart. Softmax does not notice the keys' mean, and the values' mean is added back.
struct PackedHead {
  std::byte* keys = nullptr;
  std::byte* values = nullptr;
  float* value_mean = nullptr;
  int length = 0;
  /// Optional: added to each position's scores. Not packed, and the same for all heads.
  const float* score_bias = nullptr;
};

/// One new token's attention to the tokens in a cache, for one head.
struct CachedAttention {
  const float* query = nullptr;
  /// The head's entries, each of cache_entry_bytes().
  const std::byte* cache = nullptr;
  std::span<const int> slots;
  /// Room for one float per slot, padded to a tile.
  float* scratch = nullptr;
  Destination output;
};

/// The CPU's arithmetic at one precision, built for one instruction set. Each call runs on the calling thread.
/// Attention scores are scaled by 1 / sqrt(kTile).
class Kernels {
 public:
  virtual std::size_t span_bytes() const = 0;
  /// A multiple of 64, as blocks are aligned to that. A block is the same for every instruction set.
  virtual std::size_t block_bytes() const = 0;

  /// A Hadamard transform of each span, in place. It keeps dot products and is its own inverse, and it spreads an
  /// outlier over all 64 values, which can then be rounded more finely.
  virtual void mix(float* values, std::size_t spans) const = 0;

  /// Packs 64 outputs' weights, one output to a row, into a block for each input tile.
  virtual void pack_weights(ConstRows weights, int input_tiles, std::byte* blocks) const = 0;
  /// Reads the weights of one output back from a whole matrix, so that an embedding table can be the output layer too.
  virtual void unpack_weights(const std::byte* blocks, int input_tiles, int output, float* weights) const = 0;

  virtual void linear(const Linear& job) const = 0;

  /// Coarse blocks have 4-bit weights. 0 where the precision has none.
  virtual std::size_t coarse_block_bytes() const = 0;
  virtual void pack_coarse_weights(ConstRows weights, int input_tiles, std::byte* blocks) const = 0;
  /// A bare product with coarse weights, as a first look where only the largest outputs matter. `peaks` gets each row's
  /// largest value in each output tile.
  virtual void estimate(const Linear& job, Rows peaks) const = 0;

  virtual void layer_norm(const LayerNorm& job) const = 0;
  /// output = activation(input) + residual, where the residual is optional.
  virtual void elementwise(ConstRows input, int rows, int width, Activation activation, ConstRows residual,
                           Destination output) const = 0;
  /// Over the first `length` scores. Overwrites them, and gives 0 for the rest of the last tile.
  virtual void softmax(float* scores, int length, Destination output) const = 0;

  /// For a few queries at a time. The keys become the weights of a linear() that gives scores, and the values those
  /// of one that takes probabilities, with the mean as its bias. Each is a block per 64 positions.
  virtual void pack_head_as_weights(const Head& head, const PackedHead& packed) const = 0;
  /// For attend(). Keys and values each take 64 spans per 64 positions.
  virtual void pack_head_as_spans(const Head& head, const PackedHead& packed) const = 0;
  /// Up to 64 queries against every position. Each tile of the head is packed as if it were a head. `scratch` holds
  /// attend_scratch_bytes() and is aligned like a block.
  virtual void attend(ConstRows queries, int count, std::span<const PackedHead> head, std::byte* scratch,
                      Destination output) const = 0;
  virtual std::size_t attend_scratch_bytes(int length) const = 0;

  virtual std::size_t cache_entry_bytes() const = 0;
  virtual void write_cache_entry(const float* key, const float* value, std::byte* entry) const = 0;
  virtual void attend_cached(const CachedAttention& job) const = 0;

 protected:
  ~Kernels() = default;
};

}  // namespace hearth::kernels
