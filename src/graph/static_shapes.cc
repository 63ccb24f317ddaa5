#include "graph/static_shapes.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/arithmetic.h"

namespace hearth::graph {
namespace {

constexpr int kUnlimited = std::numeric_limits<int>::max();

/// Those of `sizes` that are below `max`, and then `max`.
std::vector<int> buckets(std::vector<int> sizes, int max) {
  std::erase_if(sizes, [max](int size) { return size >= max; });
  sizes.push_back(max);
  return sizes;
}

/// Past the last bucket, sizes double.
int bucket_for(int size, const std::vector<int>& sizes) {
  if (const auto found = std::ranges::lower_bound(sizes, size); found != sizes.end()) return *found;
  int doubled = sizes.back();
  while (doubled < size) doubled *= 2;
  return doubled;
}

/// How many rows of a sequence the node has room for, or 0 if it has no limit.
int room_of(const Graph& graph, const Node& node) {
  if (node.is<StoreCrossCache>()) return graph[node.inputs[2]].as<State>().capacity;
  if (node.is<AddPositions>() && node.shape.list == kNone) return node.as<AddPositions>().table->rows;
  if (node.is<Attention>() && node.as<Attention>().relative.keys) return node.as<Attention>().relative.reach() + 1;
  return 0;
}

std::vector<int> sequence_buckets(const Graph& graph) {
  constexpr int kRowMultiple = 64;
  int limit = kUnlimited;
  int max_stride = 1;
  int merged_rows = 1;
  for (const Node& node : graph.nodes()) {
    if (const int room = room_of(graph, node); room > 0) limit = std::min(limit, room * node.shape.stride);
    max_stride = std::max(max_stride, node.shape.stride);
    if (node.is<MergeRows>()) merged_rows = std::lcm(merged_rows, node.shape.stride);
  }
  const int unit = kRowMultiple * max_stride;
  // Each size costs a compiled copy of the weights. These hold 5 s, 10 s and 30 s for both Whisper and Parakeet.
  std::vector<int> sizes =
      limit == kUnlimited ? std::vector{unit}
                          : buckets({round_up(ceil_div(limit, 6), unit), round_up(ceil_div(limit, 3), unit)}, limit);
  for (int& size : sizes) size = round_up(size, merged_rows);
  return sizes;
}

}  // namespace

bool needs_whole_sequences(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    if (node.shape.stride > 1 || node.is<StoreCrossCache>()) return true;
    if (node.is<Convolution>()) return node.as<Convolution>().kernel > 1;
    if (!node.is<Attention>()) return false;
    const AttentionInputs inputs = AttentionInputs::of(node.inputs);
    if (inputs.cache == kNone) return true;
    const Mask& mask = node.as<Attention>().mask;
    const bool sees_later_rows =
        !mask.is_causal || (mask.groups != Mask::Groups::causal && inputs.token_types != kNone);
    return inputs.keys != kNone && sees_later_rows;
  });
}

StaticShapes::StaticShapes(const Graph& graph)
    : needs_whole_sequences_(needs_whole_sequences(graph)),
      rows_(needs_whole_sequences_ ? sequence_buckets(graph) : std::vector{1, 8, 32}) {
  int capacity = kUnlimited;
  for (const Node& node : graph.nodes()) {
    if (node.is<State>() && node.as<State>().kind == State::Kind::slot_cache)
      capacity = std::min(capacity, node.as<State>().capacity);
  }
  cache_slots_ = buckets({0, 128, 512}, capacity);
}

int StaticShapes::max_rows() const { return needs_whole_sequences_ ? kUnlimited : rows_.back(); }

Extents StaticShapes::padded(const Extents& run) const {
  return {bucket_for(run.rows, rows_), run.cross_rows, bucket_for(run.cache_slots, cache_slots_)};
}

}  // namespace hearth::graph
