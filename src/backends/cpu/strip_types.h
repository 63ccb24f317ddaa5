#pragma once

#include "graph/weight.h"
#include "hearth/model_options.h"

// Which of a weight's strips, of 64 rows each, stay as the checkpoint stores them.

namespace hearth::cpu {

struct StripType {
  /// One without a kernels::strip_layout() stands for the precision's own blocks.
  ElementType type = ElementType::f32;
  /// Otherwise Hearth rounds it to that type itself.
  bool is_as_stored = false;
};

/// Empty if all strips are the precision's own blocks. With `may_round`, int4 rounds those that cannot stay as they
/// are.
std::vector<StripType> strip_types(const graph::Weight& weight, Precision precision, bool may_round);

/// Whether a matrix of this type stays as it is stored.
bool stays_as_stored(ElementType type, Precision precision);

}  // namespace hearth::cpu
