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

  /// The weights of a Linear or an Embed.
  const std::byte* blocks(const graph::WeightRef& weight) const { return image_.data() + offsets_.at(weight.get()); }
  /// Any other weights. Null gives null.
  kernels::ConstRows floats(const graph::WeightRef& weight) const;

 private:
  /// Up to 64 rows of a weight: the unit of packing.
  struct Strip {
    const graph::Weight* weight;
    bool as_blocks;
    int first_row;
    std::size_t offset;
  };

  void place(const graph::WeightRef& weight, bool as_blocks, std::size_t block_bytes);
  void pack(const kernels::Kernels& kernels, ThreadPool& pool);
  void load_or_pack(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
                    const ModelOptions& options);

  std::map<const graph::Weight*, std::size_t> offsets_;
  std::vector<Strip> strips_;
  std::string layout_;
  std::size_t size_ = 0;
  Mapping image_;
};

}  // namespace hearth::cpu
