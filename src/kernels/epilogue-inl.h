// What happens to a tile of results while it is in registers: activation, residual, and the next matmul's operand.

#pragma once

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hearth::kernels::HEARTH_TARGET {

template <typename Format>
HWY_INLINE typename Format::Span* spans_of(const Operand& operand) {
  return reinterpret_cast<typename Format::Span*>(operand.spans) + operand.first;
}

/// Each lane holds the values of two vectors, which takes no shuffle to pack or unpack.
struct Bf16Span {
  std::int32_t pairs[kTile / 2];
};
static_assert(sizeof(Bf16Span) == kBf16SpanBytes);

HWY_INLINE Bf16Span* bf16_spans_of(const Operand& operand) {
  return reinterpret_cast<Bf16Span*>(operand.spans) + operand.first;
}

HWY_INLINE void store_bf16(const Floats (&values)[kTileVectors], Bf16Span& span) {
  const hn::RebindToUnsigned<FloatTag> bits;
  const auto rounded = [&](int v) HWY_ATTR { return hn::BitCast(bits, values[v]) + hn::Set(bits, 0x8000); };
  for (int v = 0; v < kTileVectors; v += 2) {
    const auto pairs = hn::OrAnd(hn::ShiftRight<16>(rounded(v)), rounded(v + 1), hn::Set(bits, 0xFFFF0000));
    hn::StoreU(hn::BitCast(kI32, pairs), kI32, span.pairs + v / 2 * kLanes);
  }
}

HWY_INLINE void load_bf16(const Bf16Span& span, Floats (&values)[kTileVectors]) {
  for (int v = 0; v < kTileVectors; v += 2) {
    const Ints pairs = hn::LoadU(kI32, span.pairs + v / 2 * kLanes);
    values[v] = hn::BitCast(kF32, hn::ShiftLeft<16>(pairs));
    values[v + 1] = hn::BitCast(kF32, pairs & hn::Set(kI32, ~0xFFFF));
  }
}

template <typename Format>
HWY_NOINLINE void write_spans(const TileRow* values, int rows, const Operand& operand) {
  Format::make_spans({values[0], kTile}, rows, spans_of<Format>(operand));
}

/// Writes `source(row, column)` plus the optional residual, for one tile of any number of rows.
template <typename Format, typename Source>
HWY_INLINE void write_rows(const Source& source, int rows, ConstRows residual, Destination output) {
  const Operand& operand = output.operand;
  HWY_ALIGN TileRow staged[kSpansAtOnce];
  for (int row = 0; row < rows; ++row) {
    Floats values[kTileVectors];
    HWY_UNROLL(16)
    for (int v = 0; v < kTileVectors; ++v) values[v] = source(row, v * kLanes);
    for (int v = 0; residual.data != nullptr && v < kTileVectors; ++v) values[v] += load(residual[row] + v * kLanes);
    for (int v = 0; output.floats.data != nullptr && v < kTileVectors; ++v)
      store(values[v], output.floats[row] + v * kLanes);
    if (operand.spans == nullptr) continue;
    if (!Format::kExact && operand.form == OperandForm::rotated_bf16) {
      hadamard(values);
      store_bf16(values, bf16_spans_of(operand)[row]);
      continue;
    }
    const int place = row % kSpansAtOnce;
    for (int v = 0; v < kTileVectors; ++v) store(values[v], staged[place] + v * kLanes);
    if (operand.form == OperandForm::rotated_spans) hadamard_span(staged[place], staged[place]);
    if (place == kSpansAtOnce - 1 || row == rows - 1) write_spans<Format>(staged, place + 1, operand.from(row - place));
  }
}

/// output = activation(source) + residual, for one tile.
template <typename Format, typename Source>
HWY_NOINLINE void finish_tile(Source source, int rows, Activation activation, ConstRows residual, Destination output) {
  const auto with = [&](const auto& function) HWY_ATTR {
    write_rows<Format>([&](int row, int at) HWY_ATTR { return function(source(row, at)); }, rows, residual, output);
  };
  switch (activation) {
    case Activation::none:
      return with([](Floats x) HWY_ATTR { return x; });
    case Activation::gelu:
      return with([](Floats x) HWY_ATTR { return gelu<Format::kExact>(x); });
    case Activation::relu:
      return with([](Floats x) HWY_ATTR { return hn::ZeroIfNegative(x); });
    case Activation::silu:
      return with([](Floats x) HWY_ATTR { return times_sigmoid(x, x); });
    case Activation::gelu_tanh:
      return with([](Floats x) HWY_ATTR { return gelu_tanh(x); });
    case Activation::sigmoid:
      return with([](Floats x) HWY_ATTR { return times_sigmoid(splat(1), x); });
  }
}

/// output = source * gates + residual, for one tile.
template <typename Format, typename Source>
HWY_NOINLINE void finish_gated_tile(Source source, const TileRow* gates, int rows, ConstRows residual,
                                    Destination output) {
  write_rows<Format>([&](int row, int at) HWY_ATTR { return source(row, at) * load(gates[row] + at); }, rows, residual,
                     output);
}

/// A source for the functions above.
struct FloatSource {
  ConstRows values;
  HWY_INLINE Floats operator()(int row, int at) const { return load(values[row] + at); }
};

/// Writes one tile of rows to the start of a destination.
template <typename Format>
void write_tile(ConstRows values, int rows, const Destination& output) {
  finish_tile<Format>(FloatSource{values}, rows, Activation::none, {}, output);
}

template <typename Format>
void elementwise(ConstRows input, int rows, int width, Activation activation, ConstRows residual, Destination output) {
  for (int first = 0; first < rows; first += kSpansAtOnce) {
    for (int column = 0; column < width; column += kTile) {
      finish_tile<Format>(FloatSource{input.from(first, column)}, std::min(kSpansAtOnce, rows - first), activation,
                          residual.data != nullptr ? residual.from(first, column) : residual,
                          output.from(first, column));
    }
  }
}

/// Starts to fetch one tile of some of a destination's rows into the L2 cache.
template <typename Format>
HWY_INLINE void prefetch_tile(const Destination& output, int first, int end) {
  const Operand& operand = output.operand;
  for (int row = first; row < end; ++row) {
    for (int at = 0; output.floats.data != nullptr && at < kTile; at += 16) {
      __builtin_prefetch(output.floats[row] + at, 0, 2);
    }
    if (operand.spans == nullptr) continue;
    if (operand.form == OperandForm::rotated_bf16) {
      for (int at = 0; at < kTile / 2; at += 16) __builtin_prefetch(bf16_spans_of(operand)[row].pairs + at, 0, 2);
    } else {
      __builtin_prefetch(spans_of<Format>(operand) + row, 0, 2);
    }
  }
}

}  // namespace hearth::kernels::HEARTH_TARGET
HWY_AFTER_NAMESPACE();
