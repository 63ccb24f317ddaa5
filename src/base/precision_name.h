#pragma once

#include <array>
#include <string_view>

#include "hearth/model_options.h"

namespace hearth {

/// In the order of Precision.
constexpr std::array<std::string_view, 4> kPrecisionNames = {"int8", "f32", "int4", "f16"};

constexpr std::string_view precision_name(Precision precision) {
  return kPrecisionNames.at(static_cast<std::size_t>(precision));
}

}  // namespace hearth
