#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/tensor.h"
#include "hearth/model_options.h"

namespace hearth::kernels {

/// Every matmul is built from one step: rows of 64 values (spans) times a 64 x 64 block. Rows of floats are padded
/// with zeros to a multiple of this, so no kernel has a tail loop. Attention heads are padded to it too.
constexpr int kTile = 64;

/// Rows that one call of Kernels::linear takes: their 64 float sums each, with one block, stay in a 32 kB L1 cache.
constexpr int kMaxLinearRows = 48;
/// Rows that a matmul keeps in registers for one pass over a block of weights.
constexpr int kRowsPerPass = 6;
/// How far ahead a matmul prefetches its weights.
constexpr int kBlocksAhead = 2;

/// Blocks' products are summed in groups of this many input tiles, and the groups are then added in order. So threads
/// can share a matmul by its groups without changing its result.
constexpr int kTilesPerGroup = 16;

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

enum class OperandForm {
  spans,
  /// Each span goes through Kernels::hadamard as it is written, to meet weights that did.
  rotated_spans,
  /// Rotated, but only rounded to bfloat16: one scale for a row can be chosen only once all its spans are written.
  rotated_bf16,
};
constexpr std::size_t kBf16SpanBytes = 2 * kTile;

/// The left side of a matmul: rows cut into spans, in the precision's own form. Span s of row r has the index
/// first + s * stride + r, so the rows that meet one block lie together.
struct Operand {
  std::byte* spans = nullptr;
  std::ptrdiff_t stride = 0;
  std::ptrdiff_t first = 0;
  OperandForm form = OperandForm::spans;

  Operand from(std::ptrdiff_t row, int column = 0) const {
    return {spans, stride, first + column / kTile * stride + row, form};
  }
};

/// Where a kernel writes: floats, an operand for the next matmul, or both. This is how quantisation is fused.
struct Destination {
  Rows floats;
  Operand operand;

  Destination from(std::ptrdiff_t row, int column = 0) const {
    return {floats.data != nullptr ? floats.from(row, column) : floats, operand.from(row, column)};
  }
};

enum class Activation { none, gelu, relu, silu, gelu_tanh, sigmoid };

/// The weights of 64 outputs. For a type that has a strip_layout() they are laid out so, and for any other they are
/// blocks.
struct WeightStrip {
  const std::byte* data = nullptr;
  ElementType type = ElementType::f32;
};

/// Bytes of Linear::scratch for each row and input tile.
constexpr std::size_t kStripScratchBytes = 24;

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
  /// The weights are 4-bit blocks.
  bool int4 = false;
  /// Each output tile has two strips of weights, and is activation(first + gate_bias) * (second + bias).
  bool gated = false;
  const float* gate_bias = nullptr;
  /// In place of `weights`, and only in int8. They need `scratch`.
  const WeightStrip* strips = nullptr;
  std::byte* scratch = nullptr;
  /// Optional: gets each row's largest sum in each output tile. Not with row scales.
  Rows peaks;
};

struct Norm {
  ConstRows input;
  int rows = 0;
  int width = 0;
  const float* gain = nullptr;
  /// Optional.
  const float* bias = nullptr;
  float epsilon = 0;
  Destination output;
  /// LayerNorm does, and RMSNorm does not.
  bool subtracts_mean = true;
};

/// One tile of the output channels of a convolution in which each output channel has one input channel. The rows are
/// those of one sequence, counted from its start, and each holds `bands` positions.
struct DepthwiseConvolution {
  /// Holds the rows from `input_first` up to `input_end`. Any other row counts as zeros.
  ConstRows input;
  int input_first = 0;
  int input_end = 0;
  /// Floats from one band to the next.
  int input_band_stride = 0;
  /// All output channels read the same input channel, and not each its own.
  bool has_one_input_channel = false;
  int bands = 1;
  int kernel = 1;
  int band_kernel = 1;
  int stride = 1;
  /// [row tap][band tap][channel]
  const float* weights = nullptr;
  const float* bias = nullptr;
  Activation activation = Activation::none;
  /// The output rows to compute. `output` starts at the first of them.
  int first_row = 0;
  int rows = 0;
  Destination output;
  /// Columns from one band to the next.
  int output_band_stride = 0;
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

/// The positions that a query sees: from `first` up to, but without, `end`.
struct KeyRange {
  int first = 0;
  int end = 0;
};

/// Adds scale * (query + query_bias) . position key to each score.
struct RelativeBias {
  /// For each tile of the head, `tiles` blocks, each with the keys of 64 distances as its outputs. Null for no bias.
  const std::byte* keys = nullptr;
  int tiles = 0;
  /// Optional.
  const float* query_bias = nullptr;
  /// Which position key the first query takes for key 0. Later keys take later ones, and later queries earlier ones.
  int first_column = 0;
};

/// Up to kMaxLinearRows queries of one head, against keys and values from Kernels::pack_head_as_weights.
struct MatmulAttention {
  ConstRows queries;
  int rows = 0;
  float scale = 0;
  /// Each tile of the head is packed as if it were a head.
  std::span<const PackedHead> head;
  /// Empty, or one for each query.
  std::span<const KeyRange> visible;
  RelativeBias relative;
  /// Of matmul_attention_scratch_bytes(), and aligned like a block.
  std::byte* scratch = nullptr;
  Destination output;
};

/// One new token's attention to the tokens in a cache, for one head.
struct CachedAttention {
  const float* query = nullptr;
  float scale = 0;
  /// The entries, each of cache_entry_bytes(), of the head's first tile. Each further tile's are `tile_stride` bytes
  /// on.
  const std::byte* cache = nullptr;
  int tiles = 1;
  std::size_t tile_stride = 0;
  std::span<const int> slots;
  /// Room for one float per slot, padded to a tile.
  float* scratch = nullptr;
  Destination output;
};

class RowScaledKernels;

/// The CPU's arithmetic at one precision, built for one instruction set. Each call runs on the calling thread.
class Kernels {
 public:
  /// Names the order of a block's bytes. Kernels of one layout can read each other's packed weights.
  virtual std::string_view layout() const = 0;
  virtual std::size_t span_bytes() const = 0;
  /// A multiple of 64, as blocks are aligned to that.
  virtual std::size_t block_bytes() const = 0;

  /// A Hadamard rotation of each span, in place. It keeps dot products and is its own inverse, and it spreads an
  /// outlier over all 64 values, which can then be rounded more finely.
  virtual void hadamard(float* values, std::size_t spans) const = 0;

  /// Packs 64 outputs' weights, one output to a row, into a block for each input tile.
  virtual void pack_weights(ConstRows weights, int input_tiles, std::byte* blocks) const = 0;
  /// Reads the weights of one output back from a whole matrix, so that an embedding table can be the output layer too.
  virtual void unpack_weights(const std::byte* blocks, int input_tiles, int output, float* weights) const = 0;

  virtual void linear(const Linear& job) const = 0;
  /// Null in f32, and without a dot product instruction, where sums cannot be longer than a span.
  virtual const RowScaledKernels* row_scaled() const = 0;

  /// Of a block with 4-bit weights. 0 where the precision has none.
  virtual std::size_t int4_block_bytes() const = 0;
  virtual void pack_int4_weights(ConstRows weights, int input_tiles, std::byte* blocks) const = 0;
  /// Rounds 64 outputs' weights to a strip of q4_k or q5_k, which starts as zeros.
  virtual void quantise_strip(ConstRows weights, int input_tiles, ElementType type, std::byte* strip) const = 0;

  virtual void norm(const Norm& job) const = 0;
  /// output = activation(input) + residual, where the residual is optional.
  virtual void elementwise(ConstRows input, int rows, int width, Activation activation, ConstRows residual,
                           Destination output) const = 0;
  virtual void convolve_depthwise(const DepthwiseConvolution& job) const = 0;

  /// For matmul_attention(). Keys and values each take a block per 64 positions.
  virtual void pack_head_as_weights(const Head& head, const PackedHead& packed) const = 0;
  virtual void matmul_attention(const MatmulAttention& job) const = 0;
  /// Writes the scaled scores, without any bias, where matmul_attention() would write its result.
  virtual void attention_scores(const MatmulAttention& job) const = 0;
  virtual std::size_t matmul_attention_scratch_bytes(int rows, int length) const = 0;

  /// For attend(). Keys and values each take 64 spans per 64 positions. `scale` is that of the scores.
  virtual void pack_head_as_spans(const Head& head, float scale, const PackedHead& packed) const = 0;
  /// The fastest way for many queries without a mask: up to 64 of them against every position. Each tile of the head is
  /// packed as if it were a head. `scratch` holds attend_scratch_bytes() and is aligned like a block.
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
