#pragma once

#include <algorithm>

#include "base/mapping.h"

namespace hearth::cpu {

/// Working memory that only grows, so that a steady run allocates nothing.
class Buffer {
 public:
  /// The contents are lost when it grows.
  void reserve(std::size_t size) {
    if (size <= memory_.size()) return;
    memory_ = Mapping::zeroed(std::max(size, 2 * memory_.size()));
    memory_.prefer_huge_pages();
  }

  template <typename T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(memory_.data());
  }

 private:
  Mapping memory_;
};

}  // namespace hearth::cpu
