#include "backends/feed/feed.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"

namespace hearth::feed {

Window window_of(const graph::Graph& encoder, const graph::Batch& batch, int frames) {
  const int bands = encoder.find<graph::Features>()->shape.width;
  if (batch.sequences.size() != 1 || std::ssize(batch.features) != batch.sequences[0].rows * bands)
    fail<std::invalid_argument>("this device encodes one sequence at a time, with {} features to a row", bands);
  const graph::Sequence& sequence = batch.sequences[0];
  const graph::Shape shape = encoder.find<graph::Attention>()->shape;
  const std::size_t real = ceil_div(sequence.rows, shape.stride);
  const std::size_t padded = ceil_div(frames, shape.stride);

  Window window{.context = sequence.context,
                .features = {batch.features.begin(), batch.features.end()},
                .positions = std::vector<int>(padded),
                .bias = std::vector<float>(padded, kHidden),
                .kept = std::vector<float>(padded),
                .substitutes = std::vector<float>(padded * shape.width)};
  window.features.resize(static_cast<std::size_t>(frames) * bands);
  std::iota(window.positions.begin(), window.positions.end(), 0);
  std::ranges::copy(sequence.positions, window.positions.begin());
  std::fill_n(window.bias.begin(), real, 0.F);
  std::ranges::copy(sequence.log_counts, window.bias.begin());
  const std::size_t kept = real - sequence.substitutes.size() / shape.width;
  std::fill_n(window.kept.begin(), kept, 1.F);
  std::ranges::copy(sequence.substitutes, window.substitutes.data() + kept * shape.width);
  return window;
}

std::vector<Token> tokens_of(const graph::Graph& decoder, const graph::ContextShape& shape, const graph::Batch& batch) {
  const int vocabulary = std::get<graph::Embed>(decoder.find<graph::Embed>()->operation).table->rows;
  const int positions = std::get<graph::AddPositions>(decoder.find<graph::AddPositions>()->operation).table->rows;
  std::vector<Token> tokens;
  for (const graph::Sequence& sequence : batch.sequences) {
    if (std::ssize(sequence.slots) > positions) fail<std::out_of_range>("there is no position {}", positions);
    for (int later = sequence.rows - 1; later >= 0; --later) {
      const int id = batch.tokens[tokens.size()];
      if (id < 0 || id >= vocabulary) fail<std::out_of_range>("there is no token {}", id);
      tokens.push_back({sequence.context, id, sequence.slots.first(sequence.slots.size() - later)});
    }
  }
  if (slots_used(tokens) > shape.cache_slots) fail<std::out_of_range>("there is no slot {}", slots_used(tokens) - 1);
  return tokens;
}

std::vector<Tokens> runs_of(Tokens tokens, std::size_t most) {
  std::vector<Tokens> runs;
  while (!tokens.empty()) {
    std::size_t count = 1;
    while (count < std::min(most, tokens.size()) && tokens[count].context == tokens[0].context) ++count;
    runs.push_back(tokens.first(count));
    tokens = tokens.subspan(count);
  }
  return runs;
}

int slots_used(Tokens tokens) {
  int highest = 0;
  for (const Token& token : tokens) highest = std::max(highest, std::ranges::max(token.slots));
  return highest + 1;
}

}  // namespace hearth::feed
