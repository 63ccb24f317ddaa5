#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/mapping.h"

namespace hearth {

/// How a tensor stores numbers. The q types are ggml's blocks of 32 values, or 256 for those with a k.
enum class ElementType { f32, f16, bf16, q8_0, q5_0, q5_1, q4_0, q4_1, q4_k, q5_k, q6_k, u8, i8, i16, i32, i64 };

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
