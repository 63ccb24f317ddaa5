#include "models/weights.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace hearth::models {

using graph::Weight;
using graph::WeightRef;

WeightRef weight_of(const Tensor& tensor, const std::string& name, const std::string& file) {
  const auto& shape = tensor.shape;
  const int rows = shape.size() == 1 ? 1 : static_cast<int>(shape[0]);
  const int taps = shape.size() == 3 ? static_cast<int>(shape[2]) : 1;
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

WeightRef zeros(int columns) {
  return std::make_shared<Weight>("zeros", 1, columns,
                                  [](int, std::span<float> values) { std::ranges::fill(values, 0); });
}

WeightRef stack_rows(const std::vector<WeightRef>& parts) {
  const int rows = parts[0]->rows;
  return std::make_shared<Weight>(
      parts[0]->name, rows * std::ssize(parts), parts[0]->columns,
      [=](int row, std::span<float> values) { parts[row / rows]->read_row(row % rows, values); });
}

WeightRef join_columns(const std::vector<WeightRef>& parts) {
  const int columns = parts[0]->columns;
  return std::make_shared<Weight>(parts[0]->name, 1, columns * std::ssize(parts),
                                  [=](int row, std::span<float> values) {
                                    for (std::size_t part = 0; part < parts.size(); ++part)
                                      parts[part]->read_row(row, values.subspan(part * columns, columns));
                                  });
}

}  // namespace hearth::models
