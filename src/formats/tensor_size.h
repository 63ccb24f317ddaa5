#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/tensor.h"

namespace hearth::formats {

/// Bytes that a tensor takes. Nothing for a shape that no sound file holds: a size below 1, or over 2^40 values.
inline std::optional<std::size_t> tensor_size(ElementType type, std::span<const std::int64_t> shape) {
  constexpr std::int64_t kMaxValues = std::int64_t{1} << 40;
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 1 || size > kMaxValues / count) return std::nullopt;
    count *= size;
  }
  return storage_size(type, count);
}

}  // namespace hearth::formats
