#include "backends/openvino/constants.h"

#include <cmath>
#include <openvino/op/constant.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/multiply.hpp>

#include "backends/feed/weight_rows.h"

namespace hearth::openvino {
namespace {

ov::Shape shape_of(const graph::Weight& weight) {
  return {static_cast<std::size_t>(weight.rows), static_cast<std::size_t>(weight.columns)};
}

template <typename Element>
ov::Output<ov::Node> rounded(const graph::Weight& weight, ThreadPool& pool) {
  ov::Tensor tensor(ov::element::from<Element>(), shape_of(weight));
  auto* elements = tensor.data<Element>();
  feed::for_each_row(weight, pool, [&](std::size_t row, std::span<const float> values) {
    std::ranges::transform(values, elements + row * values.size(), [](float value) { return Element(value); });
  });
  return std::make_shared<ov::op::v0::Constant>(tensor);
}

ov::Output<ov::Node> widened(const ov::Output<ov::Node>& narrow) {
  return std::make_shared<ov::op::v0::Convert>(narrow, ov::element::f32);
}

/// Symmetric, with a scale for each row: the one form of int8 that the CPU, GPU and NPU plugins all have kernels for.
ov::Output<ov::Node> quantised(const graph::Weight& weight, ThreadPool& pool) {
  ov::Tensor integers(ov::element::i8, shape_of(weight));
  auto* elements = integers.data<std::int8_t>();
  std::vector<float> scales(weight.rows);
  feed::for_each_row(weight, pool, [&](std::size_t row, std::span<const float> values) {
    float largest = 1e-4F;
    for (const float value : values) largest = std::max(largest, std::abs(value));
    scales[row] = largest / 127;
    std::ranges::transform(values, elements + row * values.size(), [factor = 127 / largest](float value) {
      return static_cast<std::int8_t>(value * factor + std::copysign(0.5F, value));
    });
  });
  return std::make_shared<ov::op::v1::Multiply>(
      widened(std::make_shared<ov::op::v0::Constant>(integers)),
      ov::op::v0::Constant::create(ov::element::f32, {scales.size(), 1}, scales));
}

}  // namespace

ov::Output<ov::Node> constant_of(const graph::Weight& weight, Precision precision, ThreadPool& pool) {
  if (precision == Precision::f32) return rounded<float>(weight, pool);
  if (precision == Precision::int8) return quantised(weight, pool);
  const ov::Output<ov::Node> values = widened(rounded<ov::float16>(weight, pool));
  // The mark that a saved model has. Without it the conversion is folded into an f32 constant.
  values.get_node()->get_rt_info()["decompression_0"] = true;
  return values;
}

const graph::Weight& PositionTables::of(const graph::WeightRef& keys, ThreadPool& pool) {
  const std::scoped_lock lock(mutex_);
  graph::WeightRef& table = tables_[keys.get()];
  if (!table) table = feed::transposed(*keys, pool);
  return *table;
}

}  // namespace hearth::openvino
