#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "backends/cpu/strip_types.h"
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

  /// What the weights of a graph's matmuls were packed to meet. Those that stay as they are stored cannot be rotated,
  /// and then none of that graph's are.
  kernels::OperandForm operand_form(int graph) const { return operand_forms_.at(graph); }

  /// Gives a job that has its input its weights: those of a Linear, a Convolution or a GatedLinear. With `second`, the
  /// two take turns, 64 outputs at a time.
  void bind_layer(kernels::Linear& job, const graph::WeightRef& weight, const graph::WeightRef& second = nullptr) const;
  /// For Embed and Logits, where the table stays as it is stored. Null for one that is in blocks().
  const kernels::WeightStrip* stored_table(const graph::WeightRef& weight) const {
    return strips_of({weight.get(), nullptr, Form::blocks});
  }
  /// For Embed, Logits and Lstm.
  const std::byte* blocks(const graph::WeightRef& weight) const { return find(weight, Form::blocks); }
  /// The second copy of Logits' weights, where they are in blocks() and the kernels have 4-bit ones.
  const std::byte* int4_blocks(const graph::WeightRef& weight) const { return find(weight, Form::int4_ranking); }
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
  enum class Form { floats, taps, blocks, int4_blocks, int4_ranking, transposed_blocks, row_scaled };

  /// Up to 64 rows of a weight: the unit of packing.
  struct Strip {
    const graph::Weight* weight;
    Form form;
    int first_row;
    std::size_t offset;
    /// If it has a layout, that goes before `form`.
    StripType type;
    bool is_rotated = false;
  };
  using Key = std::tuple<const graph::Weight*, const graph::Weight*, Form>;

  const std::byte* find(const graph::WeightRef& weight, Form form, const graph::WeightRef& second = nullptr) const {
    return image_.data() + offsets_.at({weight.get(), second.get(), form});
  }
  const kernels::WeightStrip* strips_of(const Key& key) const;
  bool suits_row_scales(const graph::Graph& graph) const;
  void place_graph(const graph::Graph& graph, bool has_outliers);
  void place_weights_of(const graph::Operation& operation, Form layer_form);
  void place(const graph::WeightRef& weight, Form form, const graph::WeightRef& second = nullptr);
  std::size_t bytes_of(const Strip& strip) const;
  static void pack_as_stored(const Strip& strip, std::byte* target);
  void pack(const Strip& strip, std::byte* target, std::vector<float>& scratch) const;

  const kernels::Kernels& kernels_;
  Precision precision_;
  Form layer_form_;
  std::vector<kernels::OperandForm> operand_forms_;
  std::map<Key, std::size_t> offsets_;
  /// For each weight that has stored or rounded strips: the index of its first in `strips_`.
  std::map<Key, std::size_t> first_strips_;
  /// Where each of `strips_` lies.
  std::vector<kernels::WeightStrip> packed_strips_;
  std::vector<Strip> strips_;
  /// Names all that the image holds, so that a cached image of another layout is never taken for it.
  std::string layout_;
  std::size_t size_ = 0;
  Mapping image_;
};

}  // namespace hearth::cpu
