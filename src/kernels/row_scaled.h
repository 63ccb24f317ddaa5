#pragma once

#include "kernels/kernels.h"

// int8 matmuls with one scale for each row of the input and one for each output, for instruction sets with a dot
// product. Sums then stay integers along the whole row, where a scale for every span costs three float instructions for
// every 16 products. Both sides are rotated first (Kernels::hadamard), which spreads their outliers, and they use all
// 8 bits. That makes them a little more exact than spans are.
//
//   strip, for 64 outputs:  [output] f32 scales   then for each tile [step][output][4] codes, ordered as in a block
//   pass, for 6 rows:       [row] f32 scales, [row] i32 starts, padded to 64 bytes   then for each tile [row][64] codes

namespace hearth::kernels {

constexpr std::size_t row_scaled_strip_bytes(std::size_t tiles) {
  return sizeof(float) * kTile + tiles * kTile * kTile;
}
constexpr std::size_t row_scaled_pass_bytes(std::size_t tiles) { return kTile + tiles * kRowsPerPass * kTile; }

class RowScaledKernels {
 public:
  /// Rotates and packs 64 outputs' weights, one output to a row. It changes `weights`.
  virtual void pack_weights(Rows weights, int input_tiles, std::byte* strip) const = 0;
  /// Quantises up to kRowsPerPass rows of an operand in the form rotated_bf16.
  virtual void quantise_pass(Operand input, int rows, int tiles, std::byte* pass) const = 0;
  /// `job.weights` are strips. `passes` take the place of `job.input`.
  virtual void linear(const Linear& job, const std::byte* passes) const = 0;

 protected:
  ~RowScaledKernels() = default;
};

}  // namespace hearth::kernels
