#include "backends/cpu/weight_store.h"

#include <format>

#include "base/arithmetic.h"
#include "base/derived_cache.h"

namespace hearth::cpu {

using kernels::kTile;

/// Raise this with any change to how weights are packed.
constexpr int kPackingVersion = 3;

WeightStore::WeightStore(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
                         const ModelOptions& options)
    : layers_are_coarse_(options.precision == Precision::int4),
      blocks_are_mixed_(module.has_outliers && options.precision != Precision::f32) {
  // In the order of use, so that a decoder step reads memory from front to back.
  for (const graph::Graph& graph : module.graphs) {
    for (const graph::Node& node : graph.nodes()) {
      std::visit(
          [&]<typename Operation>(const Operation& operation) {
            if constexpr (requires { operation.gain; }) place(operation.gain, Form::floats, kernels);
            if constexpr (requires { operation.bias; }) place(operation.bias, Form::floats, kernels);
            if constexpr (requires { operation.weight; }) {
              const bool coarse = layers_are_coarse_ && node.is<graph::Linear, graph::GatedLinear>();
              place(operation.weight, coarse ? Form::coarse_blocks : Form::blocks, kernels);
            }
            if constexpr (requires { operation.table; }) {
              place(operation.table, std::is_same_v<Operation, graph::Embed> ? Form::blocks : Form::floats, kernels);
            }
            if constexpr (std::is_same_v<Operation, graph::Logits>) {
              if (kernels.coarse_block_bytes() != 0) place(operation.weight, Form::coarse_blocks, kernels);
            }
          },
          node.operation);
    }
  }
  Derived packed{"the packed weights", layers_are_coarse_ ? "weights-int4" : "weights", module.sources,
                 std::format("{} {}", kPackingVersion, layout_), size_};
  // Floats would be as large as the checkpoint, and no quicker to read than to pack.
  if (options.precision == Precision::f32) packed.sources.clear();
  image_ = load_or_derive(
      packed, [&](std::span<std::byte> image) { pack(image.data(), kernels, pool); }, pool, options.on_warning);
}

kernels::ConstRows WeightStore::floats(const graph::WeightRef& weight) const {
  if (!weight) return {};
  return {reinterpret_cast<const float*>(find(weight, Form::floats)), round_up(weight->columns, kTile)};
}

void WeightStore::place(const graph::WeightRef& weight, Form form, const kernels::Kernels& kernels) {
  if (!weight || !offsets_.emplace(std::pair(weight.get(), form), size_).second) return;
  const std::size_t block_bytes = form == Form::blocks ? kernels.block_bytes() : kernels.coarse_block_bytes();
  const int tiles = ceil_div(weight->columns, kTile);
  for (int row = 0; row < weight->rows; row += kTile) {
    strips_.push_back({weight.get(), form, row, size_});
    size_ += tiles * (form != Form::floats ? block_bytes : sizeof(float) * kTile * std::min(kTile, weight->rows - row));
  }
  layout_ += std::format("{} {} {} {}\n", weight->name, weight->rows, weight->columns, size_);
}

void WeightStore::pack(std::byte* image, const kernels::Kernels& kernels, ThreadPool& pool) const {
  std::vector<std::vector<float>> scratch(pool.size());
  pool.for_each(static_cast<int>(strips_.size()), [&](int task, int worker) {
    const auto [weight, form, first_row, offset] = strips_[task];
    kernels::Rows rows{reinterpret_cast<float*>(image + offset), round_up(weight->columns, kTile)};
    if (form != Form::floats) {
      scratch[worker].assign(kTile * rows.stride, 0);
      rows.data = scratch[worker].data();
    }
    for (int row = 0; row < std::min(kTile, weight->rows - first_row); ++row) {
      weight->read_row(first_row + row, {rows[row], static_cast<std::size_t>(weight->columns)});
    }
    const int tiles = ceil_div(weight->columns, kTile);
    if (form != Form::floats && blocks_are_mixed_) kernels.mix(rows.data, kTile * tiles);
    if (form == Form::blocks) kernels.pack_weights(rows, tiles, image + offset);
    if (form == Form::coarse_blocks) kernels.pack_coarse_weights(rows, tiles, image + offset);
  });
}

}  // namespace hearth::cpu
