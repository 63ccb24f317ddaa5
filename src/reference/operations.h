#pragma once

#include "graph/operations.h"
#include "reference/matrix.h"

// The arithmetic of graph/operations.h for one sequence, written as its definitions are. Values are f32 and sums are
// f64. No back end shares any of it.

namespace hearth::reference {

/// The keys and values of a sequence's positions.
struct PlainKeys {
  Matrix keys;
  Matrix values;
  /// One column, or empty.
  Matrix bias;
};

Matrix matrix_of(const graph::WeightRef& weight);
double dot(const float* a, const float* b, int count);

double plain_activation(graph::Activation activation, double x);
Matrix plain_linear(const Matrix& x, const graph::Linear& linear);
Matrix plain_convolution(const Matrix& x, const graph::Convolution& convolution);
/// Normalises each run of `size` columns by itself.
Matrix plain_norm(const Matrix& x, const graph::Norm& norm, int size);
Matrix plain_rope(Matrix x, const Matrix& angles, const graph::Rope& rope);
/// `state` has two rows: the hidden and the cell state.
Matrix plain_lstm(const Matrix& gates, const graph::Lstm& lstm, Matrix& state);
/// The queries are at positions from `first` on.
Matrix plain_attend(const graph::Attention& attention, const Matrix& queries, const PlainKeys& source,
                    const Matrix& token_types, int first);

}  // namespace hearth::reference
