#pragma once

#include "backends/cpu/step.h"

namespace hearth::cpu {

/// The step of an Attention node, with its inputs by name and the sizes of its heads.
struct AttentionStep : Step {
  AttentionStep(const graph::Attention& attention, const Step& step)
      : Step(step),
        operation(attention),
        head_size(attention.head_size),
        head_tiles(head_size / kernels::kTile),
        heads(output.width / head_size),
        key_heads((has_cache() ? cache().width : keys().width) / head_size),
        group_size(heads / key_heads) {}

  // In the order of graph::AttentionInputs.
  const Activations& queries() const { return *inputs[0]; }
  const Activations& keys() const { return *inputs[1]; }
  const Activations& values() const { return *inputs[2]; }
  bool has_cache() const { return inputs[3] != nullptr; }
  const PlacedState& cache() const { return *inputs[3]->state; }
  const Activations* key_bias() const { return inputs[4]; }
  std::span<const int> token_types() const {
    return inputs[5] != nullptr ? inputs[5]->indices : std::span<const int>();
  }

  /// Where the KV head of a query head starts.
  int first_key_tile(int head) const { return head / group_size * head_tiles; }

  /// Call this before the next two.
  void find_row_masks() const {
    graph::find_row_masks(operation.mask, batch.sequences, output.layout->stride(), has_cache(), token_types(),
                          exec.row_masks);
  }
  kernels::KeyRange visible_from(int row) const {
    return {exec.row_masks[row].visible.first, exec.row_masks[row].visible.end};
  }
  graph::PositionRange group_of(int row) const { return exec.row_masks[row].group; }

  const graph::Attention& operation;
  int head_size;
  int head_tiles;
  int heads;
  int key_heads;
  /// Query heads that share one KV head (GQA).
  int group_size;
};

}  // namespace hearth::cpu
