#include "models/weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"

namespace hearth::models {

using graph::Weight;
using graph::WeightRef;

namespace {

/// Back ends read each weight once, from its first row to its last. Giving a mapped checkpoint's pages back on the way
/// keeps it from counting as memory beside the packed copy.
void release_rows_up_to(const Tensor& tensor, int row, int rows) {
  constexpr std::size_t kInterval = std::size_t{1} << 20;
  const std::size_t row_bytes = tensor.bytes.size() / rows;
  const std::size_t end = (row + 1) * row_bytes;
  const bool is_due = end % kInterval < row_bytes || (row == rows - 1 && end > kInterval);
  if (tensor.file && is_due) release_file_pages(tensor.bytes.first(end));
}

}  // namespace

WeightRef weight_of(const Tensor& tensor, const std::string& name, const std::string& file) {
  const auto& shape = tensor.shape;
  const int rows = shape.size() == 1 ? 1 : static_cast<int>(shape[0]);
  const int taps = shape.size() > 2 ? std::reduce(shape.begin() + 2, shape.end(), 1, std::multiplies()) : 1;
  const int channels = static_cast<int>(shape[shape.size() == 1 ? 0 : 1]);
  return std::make_shared<Weight>(name, rows, taps * channels, [=](int row, std::span<float> values) {
    tensor.read(row * values.size(), values);
    release_rows_up_to(tensor, row, rows);
    if (std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) != 0) {
      fail("{}: damaged: {} holds a value that is not a finite number", file, name);
    }
    if (taps == 1) return;
    const std::vector<float> by_channel(values.begin(), values.end());
    for (int at = 0; at < taps * channels; ++at) values[at % taps * channels + at / taps] = by_channel[at];
  });
}

WeightRef stored_weight_of(const Tensor& tensor, const std::string& name, const std::string& file, bool is_sensitive) {
  Weight weight = *weight_of(tensor, name, file);
  weight.form_of_row = [form = graph::RowForm{tensor.type, is_sensitive}](int) { return form; };
  weight.read_stored_row = [tensor, rows = weight.rows](int row) {
    release_rows_up_to(tensor, row, rows);
    const std::size_t size = tensor.bytes.size() / rows;
    return tensor.bytes.subspan(row * size, size);
  };
  return std::make_shared<Weight>(std::move(weight));
}

}  // namespace hearth::models
