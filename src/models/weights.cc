#include "models/weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "formats/named_tensors.h"

namespace hearth::models {

using graph::Weight;
using graph::WeightRef;

WeightRef weight_of(const Tensor& tensor, const std::string& name, const std::string& file) {
  const auto& shape = tensor.shape;
  const int rows = shape.size() == 1 ? 1 : static_cast<int>(shape[0]);
  const int taps = shape.size() > 2 ? std::reduce(shape.begin() + 2, shape.end(), 1, std::multiplies()) : 1;
  const int channels = static_cast<int>(shape[shape.size() == 1 ? 0 : 1]);
  return std::make_shared<Weight>(name, rows, taps * channels, [=](int row, std::span<float> values) {
    tensor.read(row * values.size(), values);
    if (std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) != 0) {
      fail("{}: damaged: {} holds a value that is not a finite number", file, name);
    }
    if (taps == 1) return;
    const std::vector<float> by_channel(values.begin(), values.end());
    for (int at = 0; at < taps * channels; ++at) values[at % taps * channels + at / taps] = by_channel[at];
  });
}

WeightRef weight_in(const formats::LanguageCheckpoint& checkpoint, const std::string& name,
                    const std::vector<std::int64_t>& shape) {
  return weight_of(formats::require_tensor(checkpoint.path, checkpoint.tensors, name, shape), name, checkpoint.path);
}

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

WeightRef pick_rows(const WeightRef& weight, const Indices& rows) {
  return std::make_shared<Weight>(weight->name, rows.size(), weight->columns, [=](int row, std::span<float> values) {
    if (rows[row] != kZeros) return weight->read_row(rows[row], values);
    std::ranges::fill(values, 0);
  });
}

WeightRef pick_columns(const WeightRef& weight, const Indices& columns) {
  return std::make_shared<Weight>(weight->name, weight->rows, columns.size(), [=](int row, std::span<float> values) {
    std::vector<float> whole(weight->columns);
    weight->read_row(row, whole);
    std::ranges::transform(columns, values.begin(), [&](int column) { return column == kZeros ? 0 : whole[column]; });
  });
}

WeightRef scaled(const WeightRef& weight, float offset, float factor) {
  return std::make_shared<Weight>(weight->name, weight->rows, weight->columns, [=](int row, std::span<float> values) {
    weight->read_row(row, values);
    for (float& value : values) value = (value + offset) * factor;
  });
}

}  // namespace hearth::models
