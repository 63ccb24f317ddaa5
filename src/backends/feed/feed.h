#pragma once

#include <span>
#include <vector>

#include "backends/feed/arrays.h"
#include "backends/feed/context.h"
#include "graph/bound_inputs.h"
#include "graph/static_shapes.h"

namespace hearth::feed {

/// Consecutive rows of a batch, counted before any stride. In a graph that needs whole sequences, it is one sequence.
struct Piece {
  /// Null in a graph without states, and in a piece that mixes contexts.
  Context* context = nullptr;
  int first = 0;
  int rows = 0;
};

/// Cuts a batch into pieces that a tensor library can run, gives it each one as plain arrays, and joins the results.
/// Attention gets a mask in place of lists of slots.
class Feed {
 public:
  /// The graph must have passed check_supported(), and outlive this.
  explicit Feed(const graph::Graph& graph);

  /// Checks the batch, which must outlive the run.
  void bind(const graph::Batch& batch);

  /// The pieces, in the order in which they must run. A graph that needs whole sequences ignores both limits.
  std::vector<Piece> cut(int max_rows, bool may_mix_contexts) const;
  /// Cuts a piece where the context changes.
  std::vector<Piece> split_by_context(const Piece& piece) const;

  /// Of a piece with one context. Reading a cross-attention KV cache that is empty is an std::invalid_argument.
  graph::Extents extents_of(const Piece& piece) const;
  /// `padded` is at least the piece's own extents.
  Values values_of(const Array& array, const Piece& piece, const graph::Extents& padded) const;
  /// The slot of each row.
  std::vector<int> slots_of(const Piece& piece) const;

  /// Takes a piece's share of an output, in rows of `width` that may be followed by padding.
  void take_output(std::size_t output, const Piece& piece, const float* values, std::size_t width);
  /// Notes that the piece, if the graph has a StoreCrossCache, has filled its context's caches.
  void mark_cross_caches(const Piece& piece, const graph::Extents& padded) const;
  std::span<const graph::Output> outputs() const { return outputs_; }

 private:
  /// The rows that a piece has of a value, counted over the whole batch.
  struct Rows {
    int first;
    int count;

    bool contains(int row) const { return row >= first && row < first + count; }
  };
  /// A row's sequence, and its position there.
  struct Place {
    const graph::Sequence* sequence;
    int position;
  };

  Context* context_at(int row) const;
  Rows rows_of(const Piece& piece, int stride) const;
  Rows rows_of_input(const Piece& piece, const graph::Node& node) const;
  std::vector<int> selected_rows(const graph::Node& gather, const Piece& piece) const;
  Values input_values(graph::Value input, const Piece& piece, int padded_rows) const;
  Values scatter_values(const Array& array, const Piece& piece, int padded_rows) const;
  Values mask_values(const Array& array, const Piece& piece, const graph::Extents& padded) const;

  const graph::Graph& graph_;
  graph::BoundInputs inputs_;
  bool needs_whole_sequences_;
  bool has_states_ = false;
  bool has_slots_ = false;
  bool has_lstm_;
  bool has_cross_scores_;
  std::set<std::string> cross_caches_read_;
  std::set<std::string> cross_caches_written_;

  std::span<const graph::Sequence> sequences_;
  std::vector<Place> places_;
  std::vector<std::vector<float>> output_values_;
  std::vector<graph::Output> outputs_;
};

}  // namespace hearth::feed
