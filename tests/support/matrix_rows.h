#pragma once

#include "kernels/kernels.h"
#include "support/random_matrix.h"

namespace hearth::kernels {

inline Rows rows_of(testing::Matrix& matrix) { return {matrix.values.data(), matrix.columns}; }
inline ConstRows rows_of(const testing::Matrix& matrix) { return {matrix.values.data(), matrix.columns}; }

}  // namespace hearth::kernels
