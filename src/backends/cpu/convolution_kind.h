#pragma once

#include "graph/operations.h"

namespace hearth::cpu {

/// The ways in which the CPU computes a convolution. pad_to_tiles() leaves no other kind of groups.
enum class ConvolutionKind {
  /// Each output channel reads its own input channel, in f32.
  depthwise,
  /// All output channels read the only input channel, in f32.
  one_channel,
  /// A matmul on the input as it lies.
  pointwise,
  /// A matmul on a copy of the input in which each row holds all that its taps cover.
  im2col,
};

inline ConvolutionKind kind_of(const graph::Convolution& convolution) {
  if (convolution.input_channels() == 1) return ConvolutionKind::one_channel;
  if (convolution.groups > 1) return ConvolutionKind::depthwise;
  return convolution.taps() == 1 && convolution.stride == 1 ? ConvolutionKind::pointwise : ConvolutionKind::im2col;
}

inline bool is_matmul(ConvolutionKind kind) {
  return kind == ConvolutionKind::pointwise || kind == ConvolutionKind::im2col;
}

}  // namespace hearth::cpu
