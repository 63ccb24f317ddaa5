#include "backends/cpu/weight_store.h"

#include <format>

#include "backends/cpu/packed_cache.h"
#include "base/arithmetic.h"

namespace hearth::cpu {

using kernels::kTile;

WeightStore::WeightStore(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
                         const ModelOptions& options) {
  // In the order of use, so that a decoder step reads memory from front to back.
  const std::size_t block_bytes = kernels.block_bytes();
  for (const graph::Graph& graph : module.graphs) {
    for (const graph::Node& node : graph.nodes()) {
      std::visit(
          [&]<typename Operation>(const Operation& operation) {
            if constexpr (requires { operation.gain; }) place(operation.gain, false, block_bytes);
            if constexpr (requires { operation.bias; }) place(operation.bias, false, block_bytes);
            if constexpr (requires { operation.weight; }) place(operation.weight, true, block_bytes);
            if constexpr (requires { operation.table; }) {
              place(operation.table, std::is_same_v<Operation, graph::Embed>, block_bytes);
            }
          },
          node.operation);
    }
  }
  // Floats would be as large as the checkpoint, and no quicker to read than to pack.
  if (options.precision == Precision::f32 || module.sources.empty()) {
    pack(kernels, pool);
  } else {
    load_or_pack(module, kernels, pool, options);
  }
}

kernels::ConstRows WeightStore::floats(const graph::WeightRef& weight) const {
  if (!weight) return {};
  return {reinterpret_cast<const float*>(blocks(weight)), round_up(weight->columns, kTile)};
}

void WeightStore::place(const graph::WeightRef& weight, bool as_blocks, std::size_t block_bytes) {
  if (!weight || !offsets_.emplace(weight.get(), size_).second) return;
  const int tiles = ceil_div(weight->columns, kTile);
  for (int row = 0; row < weight->rows; row += kTile) {
    strips_.push_back({weight.get(), as_blocks, row, size_});
    size_ += tiles * (as_blocks ? block_bytes : sizeof(float) * kTile * std::min(kTile, weight->rows - row));
  }
  layout_ += std::format("{} {} {} {}\n", weight->name, weight->rows, weight->columns, size_);
}

void WeightStore::pack(const kernels::Kernels& kernels, ThreadPool& pool) {
  image_ = Mapping::zeroed(size_);
  std::vector<std::vector<float>> scratch(pool.size());
  pool.for_each(static_cast<int>(strips_.size()), [&](int task, int worker) {
    const auto [weight, as_blocks, first_row, offset] = strips_[task];
    kernels::Rows rows{reinterpret_cast<float*>(image_.data() + offset), round_up(weight->columns, kTile)};
    if (as_blocks) {
      scratch[worker].assign(kTile * rows.stride, 0);
      rows.data = scratch[worker].data();
    }
    for (int row = 0; row < std::min(kTile, weight->rows - first_row); ++row) {
      weight->read_row(first_row + row, {rows[row], static_cast<std::size_t>(weight->columns)});
    }
    if (as_blocks) kernels.pack_weights(rows, ceil_div(weight->columns, kTile), image_.data() + offset);
  });
}

void WeightStore::load_or_pack(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
                               const ModelOptions& options) {
  // A read-only or full disk costs start-up time, but is no reason to refuse the work.
  const auto with_cache = [&](std::string_view action, const auto& use) {
    try {
      use(PackedCache(module.sources, layout_));
    } catch (const std::runtime_error& error) {
      if (options.on_warning) options.on_warning(std::format("cannot {} the packed weights: {}", action, error.what()));
    }
  };
  with_cache("read", [&](const PackedCache& cache) { image_ = cache.read(size_, pool).value_or(Mapping()); });
  if (image_.size() != 0) return;
  pack(kernels, pool);
  with_cache("cache", [&](const PackedCache& cache) { cache.write(image_.bytes(), pool); });
}

}  // namespace hearth::cpu
