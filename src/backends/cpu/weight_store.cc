#include "backends/cpu/weight_store.h"

#include <format>

#include "backends/cpu/convolution_kind.h"
#include "base/arithmetic.h"
#include "base/derived_cache.h"

namespace hearth::cpu {

using kernels::kTile;

/// Raise this with any change to how weights are packed.
constexpr int kPackingVersion = 4;

WeightStore::WeightStore(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
                         const ModelOptions& options)
    : kernels_(kernels),
      layer_form_(options.precision == Precision::int4 ? Form::int4_blocks : Form::blocks),
      blocks_are_rotated_(module.has_outliers && options.precision != Precision::f32) {
  // Weights lie in the order of use, so that a run reads memory from front to back.
  for (const graph::Graph& graph : module.graphs) {
    for (const graph::Node& node : graph.nodes()) place_weights_of(node.operation);
  }
  Derived packed{"the packed weights", layers_are_int4() ? "weights-int4" : "weights", module.sources,
                 std::format("{} {} {}", kPackingVersion, blocks_are_rotated_, layout_), size_};
  // Floats would be as large as the checkpoint, and no quicker to read than to pack.
  if (options.precision == Precision::f32) packed.sources.clear();
  const auto pack_all = [&](std::span<std::byte> image) {
    std::vector<std::vector<float>> scratch(pool.size());
    pool.for_each(static_cast<int>(strips_.size()), [&](int task, int worker) {
      pack(strips_[task], image.data() + strips_[task].offset, scratch[worker]);
    });
  };
  image_ = load_or_derive(packed, pack_all, pool, options.on_warning);
}

kernels::ConstRows WeightStore::floats(const graph::WeightRef& weight) const {
  if (!weight) return {};
  return {reinterpret_cast<const float*>(find(weight, Form::floats)), round_up(weight->columns, kTile)};
}

void WeightStore::place_weights_of(const graph::Operation& operation) {
  const auto place_own = [&]<typename Kind>(const Kind& each) {
    if constexpr (requires { each.gain; }) place(each.gain, Form::floats);
    if constexpr (requires { each.bias; }) place(each.bias, Form::floats);
    if constexpr (std::is_same_v<Kind, graph::Embed>) {
      place(each.table, Form::blocks);
    } else if constexpr (std::is_same_v<Kind, graph::AddPositions>) {
      place(each.table, Form::floats);
    } else if constexpr (std::is_same_v<Kind, graph::RopeAngles>) {
      place(each.frequencies, Form::floats);
    } else if constexpr (std::is_same_v<Kind, graph::Linear>) {
      place(each.weight, layer_form_);
    } else if constexpr (std::is_same_v<Kind, graph::GatedLinear>) {
      place(each.gate.bias, Form::floats);
      place(each.up.bias, Form::floats);
      place(each.gate.weight, layer_form_, each.up.weight);
    } else if constexpr (std::is_same_v<Kind, graph::Logits>) {
      place(each.weight, Form::blocks);
      if (kernels_.int4_block_bytes() != 0) place(each.weight, Form::int4_blocks);
    } else if constexpr (std::is_same_v<Kind, graph::Convolution>) {
      place(each.weight, is_matmul(kind_of(each)) ? layer_form_ : Form::taps);
    } else if constexpr (std::is_same_v<Kind, graph::Lstm>) {
      place(each.weight, Form::blocks);
    } else if constexpr (std::is_same_v<Kind, graph::Attention>) {
      place(each.relative.query_bias, Form::floats);
      place(each.relative.keys, Form::transposed_blocks);
    }
  };
  std::visit(place_own, operation);
}

void WeightStore::place(const graph::WeightRef& weight, Form form, const graph::WeightRef& second) {
  if (!weight || !offsets_.emplace(std::tuple(weight.get(), second.get(), form), size_).second) return;
  for (int row = 0; row < weight->rows; row += kTile) {
    for (const graph::Weight* each : {weight.get(), second.get()}) {
      if (each != nullptr) size_ += bytes_of(strips_.emplace_back(each, form, row, size_));
    }
  }
  layout_ += std::format("{} {} {} {}\n", weight->name, weight->rows, weight->columns, size_);
}

std::size_t WeightStore::bytes_of(const Strip& strip) const {
  const int tiles = ceil_div(strip.weight->columns, kTile);
  if (strip.form == Form::floats)
    return sizeof(float) * tiles * kTile * std::min(kTile, strip.weight->rows - strip.first_row);
  if (strip.form == Form::taps) return sizeof(float) * strip.weight->columns * kTile;
  return tiles * (strip.form == Form::int4_blocks ? kernels_.int4_block_bytes() : kernels_.block_bytes());
}

void WeightStore::pack(const Strip& strip, std::byte* target, std::vector<float>& scratch) const {
  const graph::Weight& weight = *strip.weight;
  const int tiles = ceil_div(weight.columns, kTile);
  kernels::Rows rows{reinterpret_cast<float*>(target), tiles * kTile};
  if (strip.form != Form::floats) {
    scratch.assign(kTile * (rows.stride + kTile), 0);
    rows.data = scratch.data();
  }
  for (int row = 0; row < std::min(kTile, weight.rows - strip.first_row); ++row)
    weight.read_row(strip.first_row + row, {rows[row], static_cast<std::size_t>(weight.columns)});

  const auto transpose = [&](int first_column, int count, float* to) {
    for (int at = 0; at < count * kTile; ++at) to[at] = rows[at % kTile][first_column + at / kTile];
  };
  if (strip.form == Form::taps) {
    transpose(0, weight.columns, reinterpret_cast<float*>(target));
  } else if (strip.form == Form::transposed_blocks) {
    float* const spare = rows[kTile];
    for (int tile = 0; tile < tiles; ++tile) {
      transpose(tile * kTile, kTile, spare);
      kernels_.pack_weights({spare, kTile}, 1, target + tile * kernels_.block_bytes());
    }
  } else if (strip.form != Form::floats) {
    if (blocks_are_rotated_) kernels_.hadamard(rows.data, kTile * tiles);
    strip.form == Form::blocks ? kernels_.pack_weights(rows, tiles, target)
                               : kernels_.pack_int4_weights(rows, tiles, target);
  }
}

}  // namespace hearth::cpu
