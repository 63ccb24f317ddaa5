#pragma once

#include <map>
#include <vector>

#include "base/mapping.h"
#include "base/thread_pool.h"
#include "graph/program.h"
#include "kernels/kernels.h"

namespace hearth::cpu {

/// A module's weights in the kernels' layout, as one run of memory. int8 weights are mapped from the packed cache.
class WeightStore {
 public:
  WeightStore(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
              const ModelOptions& options);

  /// Whether Linear and GatedLinear have coarse blocks, and not the usual ones.
  bool layers_are_coarse() const { return layers_are_coarse_; }
  /// Whether all blocks went through Kernels::mix.
  bool blocks_are_mixed() const { return blocks_are_mixed_; }
  /// The weights of a product, or of Embed.
  const std::byte* blocks(const graph::WeightRef& weight) const { return find(weight, Form::blocks); }
  /// Those of Logits too, where the kernels have a coarse form.
  const std::byte* coarse_blocks(const graph::WeightRef& weight) const { return find(weight, Form::coarse_blocks); }
  /// Any other weights. Null gives null.
  kernels::ConstRows floats(const graph::WeightRef& weight) const;

 private:
  enum class Form { floats, blocks, coarse_blocks };

  /// Up to 64 rows of a weight: the unit of packing.
  struct Strip {
    const graph::Weight* weight;
    Form form;
    int first_row;
    std::size_t offset;
  };

  const std::byte* find(const graph::WeightRef& weight, Form form) const {
    return image_.data() + offsets_.at({weight.get(), form});
  }
  void place(const graph::WeightRef& weight, Form form, const kernels::Kernels& kernels);
  void pack(std::byte* image, const kernels::Kernels& kernels, ThreadPool& pool) const;

  bool layers_are_coarse_;
  bool blocks_are_mixed_;
  std::map<std::pair<const graph::Weight*, Form>, std::size_t> offsets_;
  std::vector<Strip> strips_;
  std::string layout_;
  std::size_t size_ = 0;
  Mapping image_;
};

}  // namespace hearth::cpu
