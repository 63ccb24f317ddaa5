#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "base/mapping.h"
#include "base/thread_pool.h"
#include "graph/program.h"
#include "kernels/kernels.h"

namespace hearth::cpu {

/// A module's weights in the kernels' layout, as one run of memory. Quantised weights are mapped from the packed cache.
class WeightStore {
 public:
  WeightStore(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
              const ModelOptions& options);

  /// Whether layer_blocks() are 4-bit.
  bool layers_are_int4() const { return layer_form_ == Form::int4_blocks; }
  /// Whether the blocks of all matmuls went through Kernels::hadamard, so that their operands must too.
  bool blocks_are_rotated() const { return blocks_are_rotated_; }

  /// For Linear, Convolution and GatedLinear. With `second`, the two weights take turns, 64 outputs at a time.
  const std::byte* layer_blocks(const graph::WeightRef& weight, const graph::WeightRef& second = nullptr) const {
    return find(weight, layer_form_, second);
  }
  /// For Embed, Logits and Lstm.
  const std::byte* blocks(const graph::WeightRef& weight) const { return find(weight, Form::blocks); }
  /// The second copy of Logits' weights, where the kernels have 4-bit blocks.
  const std::byte* int4_blocks(const graph::WeightRef& weight) const { return find(weight, Form::int4_blocks); }
  /// For position keys, whose rows are the inputs: for each 64 rows, a block for each 64 columns. Never rotated.
  const std::byte* transposed_blocks(const graph::WeightRef& weight) const {
    return find(weight, Form::transposed_blocks);
  }
  /// For depthwise convolutions: for each 64 channels, [tap][channel].
  const float* taps(const graph::WeightRef& weight) const {
    return reinterpret_cast<const float*>(find(weight, Form::taps));
  }
  /// Any other weights. Null gives null.
  kernels::ConstRows floats(const graph::WeightRef& weight) const;

 private:
  enum class Form { floats, taps, blocks, int4_blocks, transposed_blocks };

  /// Up to 64 rows of a weight: the unit of packing.
  struct Strip {
    const graph::Weight* weight;
    Form form;
    int first_row;
    std::size_t offset;
  };

  const std::byte* find(const graph::WeightRef& weight, Form form, const graph::WeightRef& second = nullptr) const {
    return image_.data() + offsets_.at({weight.get(), second.get(), form});
  }
  void place_weights_of(const graph::Operation& operation);
  void place(const graph::WeightRef& weight, Form form, const graph::WeightRef& second = nullptr);
  std::size_t bytes_of(const Strip& strip) const;
  void pack(const Strip& strip, std::byte* target, std::vector<float>& scratch) const;

  const kernels::Kernels& kernels_;
  Form layer_form_;
  bool blocks_are_rotated_;
  std::map<std::tuple<const graph::Weight*, const graph::Weight*, Form>, std::size_t> offsets_;
  std::vector<Strip> strips_;
  /// Names all that the image holds, so that a cached image of another layout is never taken for it.
  std::string layout_;
  std::size_t size_ = 0;
  Mapping image_;
};

}  // namespace hearth::cpu
