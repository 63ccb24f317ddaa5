// Picks the kernel that suits an attention's source and features, and shares its heads among threads.

#include <algorithm>

#include "backends/cpu/paged_attention.h"
#include "backends/cpu/step.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;
using HeadTiles = std::array<kernels::PackedHead, kernels::kMaxHeadTiles>;

/// A sequence's key bias in one run of floats, padded to whole tiles. Empty if it changes nothing.
std::span<const float> key_bias_of(const Activations* bias, const BatchLayout::Run& sequence,
                                   std::vector<float>& room) {
  if (bias == nullptr) return {};
  room.assign(round_up(sequence.rows, kTile), 0);
  for (int row = 0; row < sequence.rows; ++row) room[row] = bias->floats[sequence.first + row][0];
  return std::ranges::count(room, 0.F) == std::ssize(room) ? std::span<float>() : room;
}

kernels::Head tile_of(const Activations& keys, const Activations& values, const BatchLayout::Run& sequence, int tile) {
  return {keys.floats.from(sequence.first, tile * kTile), values.floats.from(sequence.first, tile * kTile),
          sequence.rows};
}

/// Self-attention without a mask, by the kernel that never holds more than one tile of scores.
void attend_by_tiles(const AttentionStep& step) {
  ExecutionContext& exec = step.exec;
  const int key_tiles = step.keys().tiles();
  for (const BatchLayout::Run& sequence : step.output.layout->sequences()) {
    const std::span<const float> key_bias = key_bias_of(step.key_bias(), sequence, exec.key_bias);
    const int row_tiles = ceil_div(sequence.rows, kTile);
    const std::size_t key_bytes = exec.kernels.span_bytes() * row_tiles * kTile;
    exec.shared_scratch.reserve(key_tiles * packed_head_bytes(key_bytes));
    const auto packed = [&](int tile) {
      return packed_head_at(exec.shared_scratch.data() + tile * packed_head_bytes(key_bytes), key_bytes, sequence.rows,
                            key_bias);
    };
    exec.pool.for_each(key_tiles, [&](int tile, int /*worker*/) {
      exec.kernels.pack_head_as_spans(tile_of(step.keys(), step.values(), sequence, tile), step.operation.scale,
                                      packed(tile));
    });
    exec.pool.for_each(step.heads * row_tiles, [&](int task, int worker) {
      const int head = task / row_tiles;
      HeadTiles tiles;
      for (int tile = 0; tile < step.head_tiles; ++tile) tiles.at(tile) = packed(step.first_key_tile(head) + tile);
      const int done = task % row_tiles * kTile;
      const int row = sequence.first + done;
      exec.kernels.attend(step.queries().floats.from(row, head * step.head_size), std::min(kTile, sequence.rows - done),
                          std::span(tiles).first(step.head_tiles),
                          exec.scratch(worker, exec.kernels.attend_scratch_bytes(sequence.rows)),
                          step.output.from(row, head * step.head_size));
    });
  }
}

kernels::RelativeBias relative_bias(const AttentionStep& step, int head, int first_query) {
  const graph::RelativePositions& relative = step.operation.relative;
  if (!relative.keys) return {};
  const int tiles = ceil_div(relative.keys->columns, kTile);
  const float* query_bias = step.exec.weights.floats(relative.query_bias).data;
  return {.keys = step.exec.weights.transposed_blocks(relative.keys) +
                  step.exec.kernels.block_bytes() * tiles * head * step.head_tiles,
          .tiles = tiles,
          .query_bias = query_bias != nullptr ? query_bias + head * step.head_size : nullptr,
          .first_column = relative.reach() - first_query};
}

/// Self-attention with any mask and bias. Each task packs its own copy of a head, which then stays in its core's cache.
void attend_by_rows(const AttentionStep& step) {
  ExecutionContext& exec = step.exec;
  const bool is_masked = step.operation.mask.is_causal;
  if (is_masked) step.find_row_masks();
  for (const BatchLayout::Run& sequence : step.output.layout->sequences()) {
    const std::span<const float> key_bias = key_bias_of(step.key_bias(), sequence, exec.key_bias);
    const int blocks = ceil_div(sequence.rows, kernels::kMaxLinearRows);
    const int shares = std::min(blocks, ceil_div(exec.pool.size(), step.heads));
    const std::size_t key_bytes = exec.kernels.block_bytes() * ceil_div(sequence.rows, kTile);
    const std::size_t head_bytes = step.head_tiles * packed_head_bytes(key_bytes);
    const std::size_t scratch_bytes =
        exec.kernels.matmul_attention_scratch_bytes(kernels::kMaxLinearRows, sequence.rows);
    exec.pool.for_each(step.heads * shares, [&](int task, int worker) {
      const int head = task / shares;
      std::byte* scratch = exec.scratch(worker, head_bytes + scratch_bytes);
      HeadTiles tiles;
      for (int tile = 0; tile < step.head_tiles; ++tile) {
        tiles.at(tile) =
            packed_head_at(scratch + tile * packed_head_bytes(key_bytes), key_bytes, sequence.rows, key_bias);
        exec.kernels.pack_head_as_weights(
            tile_of(step.keys(), step.values(), sequence, step.first_key_tile(head) + tile), tiles.at(tile));
      }
      for (int block = task % shares; block < blocks; block += shares) {
        const int first = block * kernels::kMaxLinearRows;
        const int rows = std::min(kernels::kMaxLinearRows, sequence.rows - first);
        const int row = sequence.first + first;
        std::array<kernels::KeyRange, kernels::kMaxLinearRows> visible;
        for (int at = 0; is_masked && at < rows; ++at) visible.at(at) = step.visible_from(row + at);
        exec.kernels.matmul_attention({.queries = step.queries().floats.from(row, head * step.head_size),
                                       .rows = rows,
                                       .scale = step.operation.scale,
                                       .head = std::span(tiles).first(step.head_tiles),
                                       .visible = std::span(visible).first(is_masked ? rows : 0),
                                       .relative = relative_bias(step, head, first),
                                       .scratch = scratch + head_bytes,
                                       .output = step.output.from(row, head * step.head_size)});
      }
    });
  }
}

void attend_to_slots(const AttentionStep& step) {
  ExecutionContext& exec = step.exec;
  step.find_row_masks();
  const auto sequences = step.output.layout->sequences();
  exec.pool.for_each(static_cast<int>(sequences.size()) * step.key_heads, [&](int task, int worker) {
    const auto [context, first, rows] = sequences[task / step.key_heads];
    const std::span<const int> slots = step.batch.sequences[task / step.key_heads].slots;
    const int key_head = task % step.key_heads;
    for (int tile = key_head * step.head_tiles; tile < (key_head + 1) * step.head_tiles; ++tile) {
      for (int row = 0; row < rows; ++row) {
        exec.kernels.write_cache_entry(
            step.keys().floats[first + row] + tile * kTile, step.values().floats[first + row] + tile * kTile,
            context->slot_cache(step.cache(), tile) + slots.last(rows)[row] * exec.kernels.cache_entry_bytes());
      }
    }
    auto* scratch = exec.scratch<float>(worker, slots.size() + kTile);
    for (int head = key_head * step.group_size; head < (key_head + 1) * step.group_size; ++head) {
      for (int row = first; row < first + rows; ++row) {
        const kernels::KeyRange visible = step.visible_from(row);
        exec.kernels.attend_cached({.query = step.queries().floats[row] + head * step.head_size,
                                    .scale = step.operation.scale,
                                    .cache = context->slot_cache(step.cache(), key_head * step.head_tiles),
                                    .tiles = step.head_tiles,
                                    .tile_stride = context->slot_tile_stride(),
                                    .slots = slots.subspan(visible.first, visible.end - visible.first),
                                    .scratch = scratch,
                                    .output = step.output.from(row, head * step.head_size)});
      }
    }
  });
}

/// The job for one head of some rows that share a cross cache, without its output. `tiles` holds what it points to.
kernels::MatmulAttention cross_job(const Step& step, const PlacedState& cache, const BatchLayout::Run& run, int head,
                                   float scale, int worker, HeadTiles& tiles) {
  const Activations& queries = *step.inputs[0];
  const int head_tiles = cache.head_size / kTile;
  const int key_head = head / (queries.width / cache.width);
  for (int tile = 0; tile < head_tiles; ++tile)
    tiles.at(tile) = run.context->cross_cache(cache, key_head * head_tiles + tile);
  return {.queries = queries.floats.from(run.first, head * cache.head_size),
          .rows = run.rows,
          .scale = scale,
          .head = std::span(tiles).first(head_tiles),
          .scratch =
              step.exec.scratch(worker, step.exec.kernels.matmul_attention_scratch_bytes(run.rows, tiles[0].length))};
}

void attend_across(const AttentionStep& step) {
  const auto runs = step.output.layout->context_runs();
  step.exec.pool.for_each(static_cast<int>(runs.size()) * step.heads, [&](int task, int worker) {
    const BatchLayout::Run& run = runs[task / step.heads];
    const int head = task % step.heads;
    HeadTiles tiles;
    kernels::MatmulAttention job = cross_job(step, step.cache(), run, head, step.operation.scale, worker, tiles);
    job.output = step.output.from(run.first, head * step.head_size);
    step.exec.kernels.matmul_attention(job);
  });
}

}  // namespace

void run(const graph::Attention& operation, const Step& step) {
  const AttentionStep attention(operation, step);
  if (!attention.has_cache()) {
    return operation.mask.is_causal || operation.relative.keys ? attend_by_rows(attention) : attend_by_tiles(attention);
  }
  if (attention.cache().kind == graph::State::Kind::cross_cache) return attend_across(attention);
  attention.cache().kind == graph::State::Kind::slot_cache ? attend_to_slots(attention) : attend_to_pages(attention);
}

void run(const graph::StoreCrossCache& /*operation*/, const Step& step) {
  const PlacedState& cache = *step.inputs[2]->state;
  for (const BatchLayout::Run& sequence : step.output.layout->sequences()) {
    sequence.context->begin_cross_cache(cache, sequence.rows,
                                        key_bias_of(step.inputs[3], sequence, step.exec.key_bias));
    step.exec.pool.for_each(step.inputs[0]->tiles(), [&](int tile, int /*worker*/) {
      step.exec.kernels.pack_head_as_weights(tile_of(*step.inputs[0], *step.inputs[1], sequence, tile),
                                             sequence.context->cross_cache(cache, tile));
    });
  }
}

void run(const graph::CrossScores& operation, const Step& step) {
  const auto runs = step.output.layout->context_runs();
  step.exec.pool.for_each(static_cast<int>(runs.size()), [&](int task, int worker) {
    HeadTiles tiles;
    kernels::MatmulAttention job =
        cross_job(step, *step.inputs[1]->state, runs[task], operation.head, operation.scale, worker, tiles);
    job.output = step.output.from(runs[task].first);
    step.exec.kernels.attention_scores(job);
  });
}

}  // namespace hearth::cpu
