#pragma once

#include <optional>

#include "formats/language/checkpoint.h"

// The ways in which RoPE is stretched past the context that a model was trained on.

namespace hearth::formats {

struct Llama3Scaling {
  double factor = 1;
  double original_context = 0;
  double low_frequency_factor = 0;
  double high_frequency_factor = 0;
};

struct YarnScaling {
  double factor = 1;
  double original_context = 0;
  double beta_fast = 32;
  double beta_slow = 1;
  bool truncates = true;
  /// By default it follows from the factor.
  std::optional<double> attention_factor;
};

/// Slows the low frequencies by the factor, keeps the high ones, and blends those between.
LanguageConfig::Rope scaled_rope(float base, int head_size, const Llama3Scaling& scaling);
/// The same with a blend by channel, and with sharper attention to make up for the longer context.
LanguageConfig::Rope scaled_rope(float base, int head_size, const YarnScaling& scaling);

/// YaRN's "mscale".
double yarn_magnitude(double factor, double weight = 1);

}  // namespace hearth::formats
