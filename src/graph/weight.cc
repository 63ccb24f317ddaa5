#include "graph/weight.h"

#include <algorithm>
#include <numeric>

namespace hearth::graph {
namespace {

template <typename Combine>
WeightRef combined(const WeightRef& a, const WeightRef& b, Combine combine) {
  return std::make_shared<Weight>(a->name, a->rows, a->columns, [=](int row, std::span<float> values) {
    std::vector<float> other(values.size());
    a->read_row(row, values);
    b->read_row(row, other);
    std::ranges::transform(values, other, values.begin(), combine);
  });
}

}  // namespace

WeightRef zeros(int columns) {
  return std::make_shared<Weight>("zeros", 1, columns,
                                  [](int, std::span<float> values) { std::ranges::fill(values, 0); });
}

WeightRef stack_rows(const std::vector<WeightRef>& parts) {
  int rows = 0;
  for (const WeightRef& part : parts) rows += part->rows;
  return std::make_shared<Weight>(parts[0]->name, rows, parts[0]->columns, [=](int row, std::span<float> values) {
    auto part = parts.begin();
    for (; row >= (*part)->rows; ++part) row -= (*part)->rows;
    (*part)->read_row(row, values);
  });
}

WeightRef join_columns(const std::vector<WeightRef>& parts) {
  int columns = 0;
  for (const WeightRef& part : parts) columns += part->columns;
  return std::make_shared<Weight>(parts[0]->name, 1, columns, [=](int row, std::span<float> values) {
    for (const WeightRef& part : parts) {
      part->read_row(row, values.first(part->columns));
      values = values.subspan(part->columns);
    }
  });
}

Indices in_order(int count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

WeightRef pick_rows(const WeightRef& weight, const Indices& rows) {
  if (!weight || rows == in_order(weight->rows)) return weight;
  return std::make_shared<Weight>(weight->name, rows.size(), weight->columns, [=](int row, std::span<float> values) {
    if (rows[row] >= 0) return weight->read_row(rows[row], values);
    std::ranges::fill(values, 0);
  });
}

WeightRef pick_columns(const WeightRef& weight, const Indices& columns) {
  if (!weight || columns == in_order(weight->columns)) return weight;
  return std::make_shared<Weight>(weight->name, weight->rows, columns.size(), [=](int row, std::span<float> values) {
    std::vector<float> whole(weight->columns);
    weight->read_row(row, whole);
    std::ranges::transform(columns, values.begin(), [&](int column) { return column < 0 ? 0 : whole[column]; });
  });
}

WeightRef scaled(const WeightRef& weight, float offset, float factor) {
  if (!weight) return weight;
  return std::make_shared<Weight>(weight->name, weight->rows, weight->columns, [=](int row, std::span<float> values) {
    weight->read_row(row, values);
    for (float& value : values) value = (value + offset) * factor;
  });
}

WeightRef sum_of(const WeightRef& a, const WeightRef& b, float factor) {
  return combined(a, b, [factor](float x, float y) { return x + factor * y; });
}

WeightRef product_of(const WeightRef& a, const WeightRef& b) { return combined(a, b, std::multiplies()); }

WeightRef scale_rows(const WeightRef& weight, const WeightRef& factors) {
  return std::make_shared<Weight>(weight->name, weight->rows, weight->columns, [=](int row, std::span<float> values) {
    weight->read_row(row, values);
    const float factor = read_all(*factors)[row];
    for (float& value : values) value *= factor;
  });
}

WeightRef as_one_row(const WeightRef& weight) {
  return std::make_shared<Weight>(weight->name, 1, weight->rows * weight->columns, [=](int, std::span<float> values) {
    std::ranges::copy(read_all(*weight), values.begin());
  });
}

std::vector<float> read_all(const Weight& weight) {
  const std::size_t columns = weight.columns;
  std::vector<float> values(weight.rows * columns);
  for (int row = 0; row < weight.rows; ++row) weight.read_row(row, std::span(values).subspan(row * columns, columns));
  return values;
}

}  // namespace hearth::graph
