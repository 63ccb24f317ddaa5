#pragma once

#include "backends/feed/feed.h"
#include "backends/openvino/compiler.h"

namespace hearth::openvino {

class Context final : public graph::Context {
 public:
  explicit Context(const Compiler& compiler);

  /// Makes the memory that long.
  void begin_window(std::vector<float> bias);
  std::span<const ov::Tensor> memory() const { return memory_; }
  const std::vector<float>& bias() const { return bias_; }

  /// The first slots of the cache, until the next call.
  const ov::Tensor& past(int slots);
  /// Copies the first rows of a run's kFresh to their slots.
  void store(feed::Tokens tokens, const ov::Tensor& fresh);

 private:
  ov::Shape cache_shape(std::size_t slots) const;

  const Compiler& compiler_;
  const graph::ContextShape& shape_;
  std::vector<ov::Tensor> memory_;
  std::vector<float> bias_;
  ov::Tensor cache_;
  int capacity_ = 0;
};

}  // namespace hearth::openvino
