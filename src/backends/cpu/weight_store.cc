#include "backends/cpu/weight_store.h"

#include <format>

#include "backends/cpu/convolution_kind.h"
#include "base/arithmetic.h"
#include "base/caller.h"
#include "base/derived_cache.h"
#include "base/fail.h"
#include "kernels/row_scaled.h"
#include "kernels/stored_strip.h"

namespace hearth::cpu {

using kernels::kTile;

/// Raise this with any change to how weights are packed.
constexpr int kPackingVersion = 5;

WeightStore::WeightStore(const graph::Module& module, const kernels::Kernels& kernels, ThreadPool& pool,
                         const ModelOptions& options)
    : kernels_(kernels),
      precision_(options.precision),
      layer_form_(options.precision == Precision::int4 ? Form::int4_blocks : Form::blocks) {
  // Weights lie in the order of use, so that a run reads memory from front to back.
  for (const graph::Graph& graph : module.graphs) place_graph(graph, module.has_outliers);
  Derived packed{"the packed weights", precision_ == Precision::int4 ? "weights-int4" : "weights", module.sources,
                 std::format("{} {} {}", kPackingVersion, kernels.layout(), layout_), size_};
  // Floats would be as large as the checkpoint, and no quicker to read than to pack.
  if (options.precision == Precision::f32) packed.sources.clear();
  const auto pack_all = [&](std::span<std::byte> image) {
    std::vector<std::vector<float>> scratch(pool.size());
    pool.for_each(static_cast<int>(strips_.size()), [&](int task, int worker) {
      Caller::check();
      pack(strips_[task], image.data() + strips_[task].offset, scratch[worker]);
    });
  };
  image_ = load_or_derive(packed, pack_all, pool, options.on_warning);
  for (const Strip& strip : strips_) packed_strips_.push_back({image_.data() + strip.offset, strip.type.type});
}

const kernels::WeightStrip* WeightStore::strips_of(const Key& key) const {
  const auto found = first_strips_.find(key);
  return found == first_strips_.end() ? nullptr : &packed_strips_[found->second];
}

void WeightStore::bind_layer(kernels::Linear& job, const graph::WeightRef& weight,
                             const graph::WeightRef& second) const {
  const Form form = job.input.form == kernels::OperandForm::rotated_bf16 ? Form::row_scaled : layer_form_;
  job.weights = find(weight, form, second);
  job.int4 = form == Form::int4_blocks;
  job.strips = strips_of({weight.get(), second.get(), form});
}

/// That leaves the encoders. A decoder is bound by memory, and would only gain a pass over each operand.
bool WeightStore::suits_row_scales(const graph::Graph& graph) const {
  const auto is_stored = [&](const graph::WeightRef& weight) {
    return !strip_types(*weight, precision_, /*may_round=*/false).empty();
  };
  const auto needs_spans = [&]<typename Kind>(const Kind& each) {
    if constexpr (std::is_same_v<Kind, graph::Linear> || std::is_same_v<Kind, graph::Convolution>) {
      return is_stored(each.weight);
    } else if constexpr (std::is_same_v<Kind, graph::GatedLinear>) {
      return is_stored(each.gate.weight) || is_stored(each.up.weight);
    } else {
      return std::is_same_v<Kind, graph::Embed> || std::is_same_v<Kind, graph::Logits> ||
             std::is_same_v<Kind, graph::Lstm>;
    }
  };
  return precision_ == Precision::int8 && kernels_.row_scaled() != nullptr &&
         std::ranges::none_of(graph.nodes(),
                              [&](const graph::Node& node) { return std::visit(needs_spans, node.operation); });
}

void WeightStore::place_graph(const graph::Graph& graph, bool has_outliers) {
  using enum kernels::OperandForm;
  // One scale for a row is too coarse beside a language model's outliers, even once they are rotated.
  const bool is_row_scaled = !has_outliers && suits_row_scales(graph);
  const std::size_t first = strips_.size();
  for (const graph::Node& node : graph.nodes())
    place_weights_of(node.operation, is_row_scaled ? Form::row_scaled : layer_form_);
  // Graphs that share weights have none that are stored, so they agree on this.
  const std::span<Strip> own = std::span(strips_).subspan(first);
  const bool is_rotated = has_outliers && precision_ != Precision::f32 &&
                          std::ranges::none_of(own, [](const Strip& strip) { return strip.type.is_as_stored; });
  for (Strip& strip : own) strip.is_rotated = is_rotated;
  operand_forms_.push_back(is_row_scaled ? rotated_bf16 : is_rotated ? rotated_spans : spans);
  layout_ += std::format("operands {}\n", static_cast<int>(operand_forms_.back()));
}

kernels::ConstRows WeightStore::floats(const graph::WeightRef& weight) const {
  if (!weight) return {};
  return {reinterpret_cast<const float*>(find(weight, Form::floats)), round_up(weight->columns, kTile)};
}

void WeightStore::place_weights_of(const graph::Operation& operation, Form layer_form) {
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
      place(each.weight, layer_form);
    } else if constexpr (std::is_same_v<Kind, graph::GatedLinear>) {
      place(each.gate.bias, Form::floats);
      place(each.up.bias, Form::floats);
      place(each.gate.weight, layer_form, each.up.weight);
    } else if constexpr (std::is_same_v<Kind, graph::Logits>) {
      place(each.weight, Form::blocks);
      if (kernels_.int4_block_bytes() != 0 && !first_strips_.contains({each.weight.get(), nullptr, Form::blocks}))
        place(each.weight, Form::int4_ranking);
    } else if constexpr (std::is_same_v<Kind, graph::Convolution>) {
      place(each.weight, is_matmul(kind_of(each)) ? layer_form : Form::taps);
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
  const auto types_of = [&](const graph::WeightRef& each) {
    const bool is_matmul = each && (form == Form::blocks || form == Form::int4_blocks);
    return is_matmul ? strip_types(*each, precision_, /*may_round=*/form == Form::int4_blocks)
                     : std::vector<StripType>();
  };
  const std::array types = {types_of(weight), types_of(second)};
  const bool has_strips = !types[0].empty() || !types[1].empty();
  if (has_strips) first_strips_[{weight.get(), second.get(), form}] = strips_.size();
  for (int row = 0; row < weight->rows; row += kTile) {
    for (int part = 0; part < (second ? 2 : 1); ++part) {
      size_ += bytes_of(strips_.emplace_back(part == 0 ? weight.get() : second.get(), has_strips ? Form::blocks : form,
                                             row, size_, types[part].empty() ? StripType() : types[part][row / kTile]));
    }
  }
  layout_ += std::format("{} {} {} {}\n", weight->name, weight->rows, weight->columns, size_);
}

std::size_t WeightStore::bytes_of(const Strip& strip) const {
  const int tiles = ceil_div(strip.weight->columns, kTile);
  if (const auto layout = kernels::strip_layout(strip.type.type)) return layout->strip_bytes(tiles);
  if (strip.form == Form::floats)
    return sizeof(float) * tiles * kTile * std::min(kTile, strip.weight->rows - strip.first_row);
  if (strip.form == Form::taps) return sizeof(float) * strip.weight->columns * kTile;
  if (strip.form == Form::row_scaled) return kernels::row_scaled_strip_bytes(tiles);
  const bool is_int4 = strip.form == Form::int4_blocks || strip.form == Form::int4_ranking;
  return tiles * (is_int4 ? kernels_.int4_block_bytes() : kernels_.block_bytes());
}

void WeightStore::pack_as_stored(const Strip& strip, std::byte* target) {
  const graph::Weight& weight = *strip.weight;
  for (int row = 0; row < std::min(kTile, weight.rows - strip.first_row); ++row) {
    const std::span<const std::byte> blocks = weight.read_stored_row(strip.first_row + row);
    if (blocks.empty() || kernels::pack_stored_row(strip.type.type, blocks, row, weight.columns / kTile, target))
      continue;
    // Reading the row's values fails with a message that names the file.
    std::vector<float> values(weight.columns);
    weight.read_row(strip.first_row + row, values);
    fail("{} has a scale that is not a finite number", weight.name);
  }
}

void WeightStore::pack(const Strip& strip, std::byte* target, std::vector<float>& scratch) const {
  if (strip.type.is_as_stored) return pack_as_stored(strip, target);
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
  } else if (strip.form == Form::row_scaled) {
    kernels_.row_scaled()->pack_weights(rows, tiles, target);
  } else if (strip.form != Form::floats) {
    if (strip.is_rotated) kernels_.hadamard(rows.data, kTile * tiles);
    if (kernels::strip_layout(strip.type.type)) return kernels_.quantise_strip(rows, tiles, strip.type.type, target);
    strip.form == Form::blocks ? kernels_.pack_weights(rows, tiles, target)
                               : kernels_.pack_int4_weights(rows, tiles, target);
  }
}

}  // namespace hearth::cpu
