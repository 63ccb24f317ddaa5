#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/mapping.h"

namespace hearth {

/// How a tensor stores numbers. The types between the floats and the integers are ggml's quantised blocks.
// clang-format off
enum class ElementType {
  f32, f16, bf16,
  q8_0, q5_0, q5_1, q4_0, q4_1, q4_k, q5_k, q6_k,
  q1_0, q2_k, q3_k, iq1_s, iq1_m, iq2_xxs, iq2_xs, iq2_s, iq3_xxs, iq3_s, iq4_nl, iq4_xs, tq1_0, tq2_0, mxfp4, nvfp4,
  u8, i8, i16, i32, i64,
};
// clang-format on

inline bool is_integer(ElementType type) { return type >= ElementType::u8; }

/// Values that are stored together.
std::size_t block_values(ElementType type);

/// Bytes that `count` values take, in whole blocks.
std::size_t storage_size(ElementType type, std::size_t count);

/// A tensor as it lies in memory or in a mapped checkpoint, at any alignment.
struct Tensor {
  ElementType type = ElementType::f32;
  /// Outermost first, as in PyTorch.
  std::vector<std::int64_t> shape;
  std::span<const std::byte> bytes;
  std::shared_ptr<const Mapping> file;

  /// Decodes the values from index `first` on, in whole blocks.
  void read(std::size_t first, std::span<float> values) const;
};

}  // namespace hearth
