#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/tensor.h"

namespace hearth::graph {

/// How a checkpoint stores one row of a weight.
struct RowForm {
  /// Nothing for a row of zeros, which fits any type.
  std::optional<ElementType> type;
  /// Rounding this row harms the model more than most, so a back end that rounds to 4 bits should give it more.
  bool is_sensitive = false;
};

/// A constant matrix, read on demand so that a back end with a packed copy never touches the checkpoint.
struct Weight {
  std::string name;
  int rows = 1;
  int columns = 0;
  /// May be called from several threads at once.
  std::function<void(int row, std::span<float> values)> read_row;

  // These two are set where a back end may use quantised rows as they are stored. Only views that keep rows whole keep
  // them.

  std::function<RowForm(int row)> form_of_row;
  /// Empty for a row of zeros.
  std::function<std::span<const std::byte>(int row)> read_stored_row;
};
using WeightRef = std::shared_ptr<const Weight>;

// Views of weights. None of them copies anything until a row is read.

WeightRef zeros(int columns);

/// The weights of several Linears with one input, as those of one.
WeightRef stack_rows(const std::vector<WeightRef>& parts);
/// The biases of several Linears with one input, as those of one.
WeightRef join_columns(const std::vector<WeightRef>& parts);

/// Where each row or column comes from. A negative index gives zeros.
using Indices = std::vector<int>;
constexpr int kZeros = -1;

/// 0, 1, ..., count - 1.
Indices in_order(int count);

// A null weight stays null, and indices that change nothing give the weight itself.
WeightRef pick_rows(const WeightRef& weight, const Indices& rows);
WeightRef pick_columns(const WeightRef& weight, const Indices& columns);

/// (weight + offset) * factor. A null weight stays null.
WeightRef scaled(const WeightRef& weight, float offset, float factor);
/// a + factor * b
WeightRef sum_of(const WeightRef& a, const WeightRef& b, float factor = 1);

/// a * b, element by element.
WeightRef product_of(const WeightRef& a, const WeightRef& b);
/// Each row times its column of `factors`.
WeightRef scale_rows(const WeightRef& weight, const WeightRef& factors);
WeightRef as_one_row(const WeightRef& weight);

/// All rows, one after the other.
std::vector<float> read_all(const Weight& weight);

}  // namespace hearth::graph
