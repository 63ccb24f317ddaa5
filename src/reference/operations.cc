#include "reference/operations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hearth::reference {
namespace {

/// Zeros for a null bias.
Matrix bias_of(const graph::WeightRef& bias, int width) { return bias ? matrix_of(bias) : Matrix{1, width}; }

double plain_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// `token_types` has one column, or is empty. Its first row is at position `first`.
bool plain_sees(const graph::Mask& mask, const Matrix& token_types, int first, int query, int key) {
  if (!mask.is_causal) return true;
  bool in_group = token_types.rows > 0 && key >= first;
  for (int at = std::min(query, key); in_group && at <= std::max(query, key); ++at)
    in_group = token_types[at - first][0] == 1;
  const bool in_window = mask.window == 0 || key > query - mask.window;
  if (in_group && mask.groups == graph::Mask::Groups::bidirectional) return true;
  if (in_group && mask.groups == graph::Mask::Groups::bidirectional_in_window) return in_window;
  return key <= query && in_window;
}

}  // namespace

Matrix matrix_of(const graph::WeightRef& weight) { return {weight->rows, weight->columns, graph::read_all(*weight)}; }

double dot(const float* a, const float* b, int count) {
  // With one sum, each addition would wait for the last, and a full window would take several times as long.
  constexpr int kSums = 8;
  std::array<double, kSums> sums{};
  int at = 0;
  for (; at + kSums <= count; at += kSums) {
    for (int lane = 0; lane < kSums; ++lane) sums[lane] += static_cast<double>(a[at + lane]) * b[at + lane];
  }
  double rest = 0;
  for (; at < count; ++at) rest += static_cast<double>(a[at]) * b[at];
  return std::accumulate(sums.begin(), sums.end(), rest);
}

double plain_activation(graph::Activation activation, double x) {
  switch (activation) {
    case graph::Activation::none:
      break;
    case graph::Activation::gelu:
      return 0.5 * x * (1 + std::erf(x / std::numbers::sqrt2));
    case graph::Activation::relu:
      return std::max(x, 0.0);
    case graph::Activation::silu:
      return x * plain_sigmoid(x);
    case graph::Activation::gelu_tanh:
      return 0.5 * x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case graph::Activation::sigmoid:
      return plain_sigmoid(x);
  }
  return x;
}

Matrix plain_linear(const Matrix& x, const graph::Linear& linear) {
  const Matrix weight = matrix_of(linear.weight);
  const Matrix bias = bias_of(linear.bias, weight.rows);
  return tabulate(x.rows, weight.rows, [&](int row, int output) {
    return plain_activation(linear.activation, dot(x[row], weight[output], x.columns) + bias[0][output]);
  });
}

Matrix plain_convolution(const Matrix& x, const graph::Convolution& convolution) {
  const Matrix weight = matrix_of(convolution.weight);
  const Matrix bias = bias_of(convolution.bias, weight.rows);
  const int stride = convolution.stride;
  const int channels = x.columns / convolution.bands;
  const int group_size = channels / convolution.groups;
  const int output_bands = (convolution.bands - 1) / stride + 1;
  return tabulate((x.rows - 1) / stride + 1, output_bands * weight.rows, [&](int row, int column) {
    const int output = column % weight.rows;
    const int group = output / (weight.rows / convolution.groups);
    double sum = bias[0][output];
    for (int tap = 0; tap < convolution.kernel * convolution.band_kernel; ++tap) {
      const int from_row = row * stride + tap / convolution.band_kernel - convolution.kernel / 2;
      const int from_band = column / weight.rows * stride + tap % convolution.band_kernel - convolution.band_kernel / 2;
      if (from_row < 0 || from_row >= x.rows || from_band < 0 || from_band >= convolution.bands) continue;
      sum +=
          dot(x[from_row] + from_band * channels + group * group_size, weight[output] + tap * group_size, group_size);
    }
    return plain_activation(convolution.activation, sum);
  });
}

Matrix plain_norm(const Matrix& x, const graph::Norm& norm, int size) {
  const Matrix gain = matrix_of(norm.gain);
  const Matrix bias = bias_of(norm.bias, x.columns);
  Matrix result = x;
  for (int row = 0; row < x.rows; ++row) {
    for (int first = 0; first < x.columns; first += size) {
      double mean = 0;
      for (int at = first; norm.kind == graph::Norm::Kind::layer && at < first + size; ++at)
        mean += static_cast<double>(x[row][at]) / size;
      double variance = 0;
      for (int at = first; at < first + size; ++at) variance += std::pow(x[row][at] - mean, 2) / size;
      for (int at = first; at < first + size; ++at)
        result[row][at] = (x[row][at] - mean) / std::sqrt(variance + norm.epsilon) * gain[0][at] + bias[0][at];
    }
  }
  return result;
}

Matrix plain_rope(Matrix x, const Matrix& angles, const graph::Rope& rope) {
  const int half = angles.columns / 2;
  if (rope.gain) x = plain_norm(x, {graph::Norm::Kind::rms, rope.gain, nullptr, rope.epsilon}, 2 * half);
  return tabulate(x.rows, x.columns, [&](int row, int column) {
    const double cosine = angles[row][column % half];
    const double sine = angles[row][half + column % half];
    const double partner = column % (2 * half) < half ? -x[row][column + half] : x[row][column - half];
    return x[row][column] * cosine + partner * sine;
  });
}

Matrix plain_lstm(const Matrix& gates, const graph::Lstm& lstm, Matrix& state) {
  const Matrix weight = matrix_of(lstm.weight);
  const int width = weight.columns;
  Matrix result{gates.rows, width};
  for (int row = 0; row < gates.rows; ++row) {
    for (int unit = 0; unit < width; ++unit) {
      const auto gate = [&](int index) {
        return gates[row][index * width + unit] + dot(state[0], weight[index * width + unit], width);
      };
      state[1][unit] = plain_sigmoid(gate(1)) * state[1][unit] + plain_sigmoid(gate(0)) * std::tanh(gate(2));
      result[row][unit] = plain_sigmoid(gate(3)) * std::tanh(state[1][unit]);
    }
    std::copy_n(result[row], width, state[0]);
  }
  return result;
}

Matrix plain_attend(const graph::Attention& attention, const Matrix& queries, const PlainKeys& source,
                    const Matrix& token_types, int first) {
  const int size = attention.head_size;
  const int group = queries.columns / source.keys.columns;
  const Matrix relative = attention.relative.keys ? matrix_of(attention.relative.keys) : Matrix();
  const Matrix query_bias = bias_of(attention.relative.query_bias, queries.columns);
  Matrix result{queries.rows, queries.columns};
  for (int row = 0; row < queries.rows; ++row) {
    for (int head = 0; head < queries.columns; head += size) {
      const int key_head = head / size / group * size;
      std::vector<double> scores(source.keys.rows, -HUGE_VAL);
      for (int key = 0; key < source.keys.rows; ++key) {
        if (!plain_sees(attention.mask, token_types, first, first + row, key)) continue;
        double score = dot(queries[row] + head, source.keys[key] + key_head, size);
        for (int at = head; relative.rows > 0 && at < head + size; ++at)
          score += (queries[row][at] + query_bias[0][at]) * relative[at][relative.columns / 2 + key - row];
        scores[key] = attention.scale * score + (source.bias.rows > 0 ? source.bias[key][0] : 0);
      }
      const double peak = std::ranges::max(scores);
      double total = 0;
      for (double& score : scores) total += score = std::exp(score - peak);
      std::vector<double> sums(size);
      for (int key = 0; key < source.keys.rows; ++key) {
        for (int at = 0; at < size; ++at) sums[at] += scores[key] * source.values[key][key_head + at];
      }
      for (int at = 0; at < size; ++at) result[row][head + at] = sums[at] / total;
    }
  }
  return result;
}

}  // namespace hearth::reference
