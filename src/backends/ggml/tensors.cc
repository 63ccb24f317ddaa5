#include "backends/ggml/tensors.h"

#include <ggml-alloc.h>

#include <set>

#include "backends/feed/weight_rows.h"
#include "base/machine.h"

namespace hearth::ggml {
namespace {

/// Those of a GatedLinear.
constexpr std::size_t kMaxWeightsPerNode = 4;

std::size_t count_nodes(const graph::Module& module) {
  std::size_t nodes = 0;
  for (const graph::Graph& graph : module.graphs) nodes += graph.size();
  return nodes;
}

ggml_type matrix_type(const graph::Weight& weight, Precision precision) {
  if (precision == Precision::f32) return GGML_TYPE_F32;
  const bool fills_blocks = weight.columns % ggml_blck_size(GGML_TYPE_Q8_0) == 0;
  return precision == Precision::int8 && fills_blocks ? GGML_TYPE_Q8_0 : GGML_TYPE_F16;
}

void upload(const graph::Weight& weight, ggml_tensor* tensor, ThreadPool& pool) {
  std::vector<std::byte> bytes(ggml_nbytes(tensor));
  feed::for_each_row(weight, pool, [&](std::size_t row, std::span<const float> values) {
    ggml_quantize_chunk(tensor->type, values.data(), &bytes[row * tensor->nb[1]], 0, 1, weight.columns, nullptr);
  });
  ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

}  // namespace

ggml_context_ptr make_arena(std::size_t tensors) {
  const std::size_t bytes = tensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(tensors, false);
  return ggml_context_ptr(ggml_init({.mem_size = bytes, .mem_buffer = nullptr, .no_alloc = true}));
}

void Block::allocate(ggml_backend_t device) {
  buffer.reset(ggml_backend_alloc_ctx_tensors(arena.get(), device));
  if (!buffer) throw OutOfDeviceMemory();
  ggml_backend_buffer_clear(buffer.get(), 0);
}

Weights::Weights(const graph::Module& module, ggml_backend_t device, const ModelOptions& options)
    : block_(kMaxWeightsPerNode * count_nodes(module)) {
  const auto add = [&](const graph::WeightRef& weight, bool is_matrix) {
    if (!weight || tensors_.contains(weight.get())) return;
    const ggml_type type = is_matrix ? matrix_type(*weight, options.precision) : GGML_TYPE_F32;
    tensors_[weight.get()] = ggml_new_tensor_2d(block_.arena.get(), type, weight->columns, weight->rows);
  };
  std::set<const graph::Weight*> position_keys;
  const auto add_all = [&]<typename Operation>(const Operation& operation) {
    if constexpr (std::is_same_v<Operation, graph::Convolution>) {
      add(operation.weight, operation.groups == 1);
    } else if constexpr (std::is_same_v<Operation, graph::GatedLinear>) {
      for (const graph::Linear& half : {operation.gate, operation.up}) {
        add(half.weight, true);
        add(half.bias, false);
      }
    } else if constexpr (std::is_same_v<Operation, graph::Attention>) {
      const auto& [keys, query_bias] = operation.relative;
      add(query_bias, false);
      if (keys && position_keys.insert(keys.get()).second)
        tensors_[keys.get()] = ggml_new_tensor_2d(block_.arena.get(), GGML_TYPE_F32, keys->rows, keys->columns);
    } else if constexpr (requires { operation.weight; }) {
      add(operation.weight, true);
    }
    if constexpr (requires { operation.table; }) add(operation.table, std::is_same_v<Operation, graph::Embed>);
    if constexpr (requires { operation.gain; }) add(operation.gain, false);
    if constexpr (requires { operation.bias; }) add(operation.bias, false);
  };
  for (const graph::Graph& graph : module.graphs) {
    for (const graph::Node& node : graph.nodes()) std::visit(add_all, node.operation);
  }
  if (tensors_.empty()) return;
  block_.allocate(device);
  ggml_backend_buffer_set_usage(block_.buffer.get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  ThreadPool pool(options.threads > 0 ? options.threads : default_thread_count());
  for (const auto& [weight, tensor] : tensors_)
    upload(position_keys.contains(weight) ? *feed::transposed(*weight, pool) : *weight, tensor, pool);
}

}  // namespace hearth::ggml
