// The attention operations, and how they are shared among threads.

#include <algorithm>

#include "backends/cpu/step.h"
#include "base/fail.h"

namespace hearth::cpu {
namespace {

using kernels::kTile;
static_assert(kTile == graph::kHeadSize);

/// Calls `body(run, head, worker)` for each head of each run of rows that shares a memory.
template <typename Body>
void for_memory_heads(const Step& step, const Body& body) {
  const int heads = step.shop.context_shape.heads;
  const auto runs = step.output.layout->context_runs();
  step.shop.pool.for_each(static_cast<int>(runs.size()) * heads,
                          [&](int task, int worker) { body(runs[task / heads], task % heads, worker); });
}

int score_columns(const Step& step) { return round_up(step.shop.context_shape.memory_rows, kTile); }

kernels::Linear score_product(kernels::Operand queries, int rows, const kernels::PackedHead& memory,
                              kernels::Destination scores) {
  return {.input = queries,
          .rows = rows,
          .input_tiles = 1,
          .weights = memory.keys,
          .output_tiles = ceil_div(memory.length, kTile),
          .bias = memory.score_bias,
          .output = scores};
}

kernels::Linear value_product(kernels::Operand probabilities, int rows, const kernels::PackedHead& memory,
                              kernels::Destination result) {
  return {.input = probabilities,
          .rows = rows,
          .input_tiles = ceil_div(memory.length, kTile),
          .weights = memory.values,
          .output_tiles = 1,
          .bias = memory.value_mean,
          .output = result};
}

kernels::Head head_of(const Activations& keys, const Activations& values, const BatchLayout::Run& sequence, int head) {
  return {keys.floats.from(sequence.first, head * kTile), values.floats.from(sequence.first, head * kTile),
          sequence.rows};
}

}  // namespace

void run(const graph::Attention& operation, const Step& step) {
  Workshop& shop = step.shop;
  const int parts = step.output.tiles();
  const std::size_t parts_per_head = operation.head_size / kTile;
  for (const BatchLayout::Run& sequence : step.output.layout->sequences()) {
    const int tiles = ceil_div(sequence.rows, kTile);
    const std::size_t key_bytes = shop.kernels.span_bytes() * tiles * kTile;
    shop.shared_scratch.reserve(parts * packed_head_bytes(key_bytes));
    const auto packed = [&](int part) {
      return packed_head_at(shop.shared_scratch.data() + part * packed_head_bytes(key_bytes), key_bytes, sequence.rows,
                            sequence.log_counts);
    };
    shop.pool.for_each(parts, [&](int part, int /*worker*/) {
      shop.kernels.pack_head_as_spans(head_of(*step.inputs[1], *step.inputs[2], sequence, part), packed(part));
    });
    shop.pool.for_each(parts / parts_per_head * tiles, [&](int task, int worker) {
      const int column = task / tiles * operation.head_size;
      std::array<kernels::PackedHead, kernels::kMaxHeadTiles> head;
      for (std::size_t part = 0; part < parts_per_head; ++part) head.at(part) = packed(column / kTile + part);
      const int done = task % tiles * kTile;
      const int row = sequence.first + done;
      shop.kernels.attend(step.inputs[0]->floats.from(row, column), std::min(kTile, sequence.rows - done),
                          {head.data(), parts_per_head},
                          shop.scratch(worker, shop.kernels.attend_scratch_bytes(sequence.rows)),
                          step.output.from(row, column));
    });
  }
}

void run(const graph::CausalAttention& operation, const Step& step) {
  Workshop& shop = step.shop;
  const int heads = step.output.tiles();
  const auto sequences = step.output.layout->sequences();
  shop.pool.for_each(static_cast<int>(sequences.size()) * heads, [&](int task, int worker) {
    const auto [context, first, rows, log_counts] = sequences[task / heads];
    const std::span<const int> slots = step.batch.sequences[task / heads].slots;
    const int head = task % heads;
    const int column = head * kTile;
    auto* scratch = shop.scratch<float>(worker, slots.size() + kTile);
    for (int row = first; row < first + rows; ++row) {
      const auto seen = slots.first((*step.output.layout)[row].position + 1);
      if (seen.back() >= shop.context_shape.cache_slots) fail<std::out_of_range>("there is no slot {}", seen.back());
      shop.kernels.write_cache_entry(step.inputs[1]->floats[row] + column, step.inputs[2]->floats[row] + column,
                                     context->cache(operation.layer, head, seen.back()));
      shop.kernels.attend_cached({step.inputs[0]->floats[row] + column, context->cache(operation.layer, head), seen,
                                  scratch, step.output.from(row, column)});
    }
  });
}

void run(const graph::Remember& operation, const Step& step) {
  for (const BatchLayout::Run& sequence : step.output.layout->sequences()) {
    if (sequence.rows > step.shop.context_shape.memory_rows) {
      fail<std::out_of_range>("{} rows do not fit in the memory", sequence.rows);
    }
    sequence.context->shape_memory(sequence.rows, sequence.log_counts);
    step.shop.pool.for_each(step.inputs[0]->tiles(), [&](int head, int /*worker*/) {
      step.shop.kernels.pack_head_as_weights(head_of(*step.inputs[0], *step.inputs[1], sequence, head),
                                             sequence.context->memory(operation.layer, head));
    });
  }
}

void run(const graph::CrossAttention& operation, const Step& step) {
  const kernels::Kernels& kernels = step.shop.kernels;
  for_memory_heads(step, [&](const BatchLayout::Run& run, int head, int worker) {
    const kernels::PackedHead memory = run.context->memory(operation.layer, head);
    const int columns = round_up(memory.length, kTile);
    const std::size_t score_bytes = sizeof(float) * run.rows * columns;
    std::byte* scratch = step.shop.scratch(worker, score_bytes + kernels.span_bytes() * run.rows * columns / kTile);
    const kernels::Rows scores{reinterpret_cast<float*>(scratch), columns};
    const kernels::Operand probabilities{scratch + score_bytes, run.rows};

    kernels.linear(score_product(step.inputs[0]->operand.from(run.first, head * kTile), run.rows, memory, {scores}));
    for (int row = 0; row < run.rows; ++row) kernels.softmax(scores[row], memory.length, {{}, probabilities.from(row)});
    kernels.linear(value_product(probabilities, run.rows, memory, step.output.from(run.first, head * kTile)));
  });
}

void run(const graph::CrossScores& operation, const Step& step) {
  for_memory_heads(step, [&](const BatchLayout::Run& run, int head, int /*worker*/) {
    step.shop.kernels.linear(score_product(step.inputs[0]->operand.from(run.first, head * kTile), run.rows,
                                           run.context->memory(operation.layer, head),
                                           step.output.from(run.first, head * score_columns(step))));
  });
}

void run(const graph::CrossSoftmax& /*operation*/, const Step& step) {
  for_memory_heads(step, [&](const BatchLayout::Run& run, int head, int worker) {
    const int column = head * score_columns(step);
    const int length = run.context->memory_length();
    auto* scores = step.shop.scratch<float>(worker, score_columns(step));
    for (int row = run.first; row < run.first + run.rows; ++row) {
      std::copy_n(step.inputs[0]->floats[row] + column, length, scores);
      step.shop.kernels.softmax(scores, length, step.output.from(row, column));
    }
  });
}

void run(const graph::CrossValues& operation, const Step& step) {
  for_memory_heads(step, [&](const BatchLayout::Run& run, int head, int /*worker*/) {
    step.shop.kernels.linear(value_product(step.inputs[0]->operand.from(run.first, head * score_columns(step)),
                                           run.rows, run.context->memory(operation.layer, head),
                                           step.output.from(run.first, head * kTile)));
  });
}

}  // namespace hearth::cpu
