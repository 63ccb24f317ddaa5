#pragma once

#include <limits>
#include <openvino/opsets/opset13.hpp>
#include <vector>

// Short ways to write OpenVINO's nodes.

namespace hearth::openvino {

namespace ops = ov::opset13;
using Tensor = ov::Output<ov::Node>;
using Integers = std::vector<std::int64_t>;

/// Ends a slice where its axis does.
constexpr std::int64_t kEnd = std::numeric_limits<int>::max();

template <typename Operation, typename... Arguments>
Tensor make(Arguments&&... arguments) {
  return std::make_shared<Operation>(std::forward<Arguments>(arguments)...);
}

inline Tensor integers(const Integers& values) {
  return ops::Constant::create(ov::element::i64, {values.size()}, values);
}
inline Tensor axis(int index) { return ops::Constant::create(ov::element::i64, {}, {index}); }
inline Tensor scalar(float value) { return ops::Constant::create(ov::element::f32, {}, {value}); }

inline Tensor slice(const Tensor& x, int along, std::int64_t first, std::int64_t end, int step = 1) {
  return make<ops::Slice>(x, integers({first}), integers({end}), integers({step}), integers({along}));
}
inline Tensor reshape(const Tensor& x, const Integers& shape) { return make<ops::Reshape>(x, integers(shape), false); }
inline Tensor transpose(const Tensor& x, const Integers& order) { return make<ops::Transpose>(x, integers(order)); }
inline Tensor converted(const Tensor& x, ov::element::Type type) {
  return x.get_element_type() == type ? x : make<ops::Convert>(x, type);
}
inline Tensor times(const Tensor& x, float factor) { return factor == 1 ? x : make<ops::Multiply>(x, scalar(factor)); }
/// Either term may be absent.
inline Tensor plus(const Tensor& x, const Tensor& y) {
  if (x.get_node() == nullptr) return y;
  return y.get_node() == nullptr ? x : make<ops::Add>(x, y);
}

inline std::int64_t length_of(const Tensor& x, int along) { return x.get_partial_shape()[along].get_length(); }

/// From [1, rows, width] to [1, heads, rows, head size], or to another order of [1, rows, heads, head size].
inline Tensor split_heads(const Tensor& x, int head_size, const Integers& order = {0, 2, 1, 3}) {
  return transpose(reshape(x, {1, -1, length_of(x, 2) / head_size, head_size}), order);
}
inline Tensor join_heads(const Tensor& x, int width) { return reshape(transpose(x, {0, 2, 1, 3}), {1, -1, width}); }

/// For GQA: repeats each KV head, so that there are `heads`.
inline Tensor repeat_heads(const Tensor& x, int heads) {
  const std::int64_t group = heads / length_of(x, 1);
  if (group == 1) return x;
  Integers sources(heads);
  for (int head = 0; head < heads; ++head) sources[head] = head / group;
  return make<ops::Gather>(x, integers(sources), axis(1));
}

}  // namespace hearth::openvino
