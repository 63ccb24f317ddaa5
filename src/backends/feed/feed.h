#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/fail.h"
#include "graph/program.h"

// Turns a batch into the plain arrays that a tensor library takes. Attention gets a mask in place of lists of slots.

namespace hearth::feed {

/// Added to a score, it hides the key. It is finite in f16, and so is the sum of two.
constexpr float kHidden = -30000;

/// An encoder's input. All but the features have an entry for each row that reaches attention.
struct Window {
  graph::Context* context = nullptr;
  std::vector<float> features;
  std::vector<int> positions;
  /// Added to the scores of the row's key.
  std::vector<float> bias;
  /// Substitute gives x * kept + substitutes.
  std::vector<float> kept;
  std::vector<float> substitutes;

  int rows() const { return static_cast<int>(positions.size()); }
};

/// The batch's one sequence, padded with hidden rows to `frames`.
Window window_of(const graph::Graph& encoder, const graph::Batch& batch, int frames);

struct Token {
  graph::Context* context = nullptr;
  int id = 0;
  /// One for each position up to its own.
  std::span<const int> slots;

  int position() const { return static_cast<int>(slots.size()) - 1; }
  int slot() const { return slots.back(); }
};
using Tokens = std::span<const Token>;

/// A device would not notice a token, position or slot that is out of range, so this does.
std::vector<Token> tokens_of(const graph::Graph& decoder, const graph::ContextShape& shape, const graph::Batch& batch);

/// Cuts them where the context changes, and after `most`.
std::vector<Tokens> runs_of(Tokens tokens, std::size_t most);

/// One more than the highest slot that they read or write.
int slots_used(Tokens tokens);

/// A row of `columns` for each token: 0 in the column of each slot that it sees, and kHidden elsewhere.
template <typename ColumnOf>
std::vector<float> mask_of(Tokens tokens, int columns, const ColumnOf& column_of) {
  std::vector<float> mask(tokens.size() * columns, kHidden);
  for (std::size_t row = 0; row < tokens.size(); ++row) {
    for (const int slot : tokens[row].slots) mask[row * columns + column_of(slot)] = 0;
  }
  return mask;
}

/// The slots to allocate once `needed` are. Greedy search never outgrows the first size, which is an eighth of the
/// last.
inline int cache_capacity(int needed, const graph::ContextShape& shape) {
  constexpr int kUsual = 512;
  return needed <= kUsual ? std::min(kUsual, shape.cache_slots) : shape.cache_slots;
}

/// Turns a library's own exceptions into an Error that names the device.
template <typename Work>
auto on_device(const std::string& device, const Work& work) try {
  return work();
} catch (const Error&) {
  throw;
} catch (const std::runtime_error& error) {
  fail("{}: {}", device, error.what());
}

}  // namespace hearth::feed
