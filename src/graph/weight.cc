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

/// A weight whose rows are those of others. `source_of` gives a row's weight and its row there, or null for zeros.
template <typename SourceOf>
WeightRef with_rows_from(const Weight& first, int rows, bool keeps_form, SourceOf find_source) {
  const auto source_of = std::make_shared<SourceOf>(std::move(find_source));
  Weight view{first.name, rows, first.columns, [=](int row, std::span<float> values) {
                const auto [source, at] = (*source_of)(row);
                source != nullptr ? source->read_row(at, values) : void(std::ranges::fill(values, 0));
              }};
  if (keeps_form) {
    view.form_of_row = [=](int row) {
      const auto [source, at] = (*source_of)(row);
      return source != nullptr ? source->form_of_row(at) : RowForm();
    };
    view.read_stored_row = [=](int row) {
      const auto [source, at] = (*source_of)(row);
      return source != nullptr ? source->read_stored_row(at) : std::span<const std::byte>();
    };
  }
  return std::make_shared<Weight>(std::move(view));
}

}  // namespace

WeightRef zeros(int columns) {
  return std::make_shared<Weight>("zeros", 1, columns,
                                  [](int, std::span<float> values) { std::ranges::fill(values, 0); });
}

WeightRef stack_rows(const std::vector<WeightRef>& parts) {
  int rows = 0;
  for (const WeightRef& part : parts) rows += part->rows;
  const bool keeps_form =
      std::ranges::all_of(parts, [](const WeightRef& part) { return part->form_of_row != nullptr; });
  return with_rows_from(*parts[0], rows, keeps_form, [parts](int row) {
    auto part = parts.begin();
    for (; row >= (*part)->rows; ++part) row -= (*part)->rows;
    return std::pair(part->get(), row);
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
  return with_rows_from(
      *weight, static_cast<int>(rows.size()), weight->form_of_row != nullptr,
      [weight, rows](int row) { return std::pair(rows[row] >= 0 ? weight.get() : nullptr, rows[row]); });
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
