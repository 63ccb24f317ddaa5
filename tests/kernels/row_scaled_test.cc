#include "kernels/row_scaled.h"

#include <gtest/gtest.h>

#include "base/arithmetic.h"
#include "base/mapping.h"
#include "kernels/instruction_set.h"
#include "support/matrix_rows.h"
#include "support/plain_math.h"

namespace hearth::kernels {
namespace {

using testing::Matrix;
using testing::random_matrix;
using testing::relative_error;

class RowScaledTest : public ::testing::TestWithParam<const InstructionSet*> {
 protected:
  /// Each side has about 38 levels to a deviation, which makes 1.1% together.
  static constexpr double kTolerance = 0.014;

  void SetUp() override {
    if (kernels_.row_scaled() == nullptr) GTEST_SKIP() << "it has no dot product instruction";
  }

  std::byte* allocate(std::size_t bytes) { return memory_.emplace_back(Mapping::zeroed(bytes)).data(); }
  Operand operand(int rows, int columns) {
    return {allocate(kBf16SpanBytes * rows * columns / kTile), rows, 0, OperandForm::rotated_bf16};
  }
  Operand operand_of(const Matrix& input) {
    const Operand result = operand(input.rows, input.columns);
    kernels_.elementwise(rows_of(input), input.rows, input.columns, Activation::none, {}, {{}, result});
    return result;
  }

  /// `job` has the input, and whatever is fused into the matmul.
  Matrix multiply(Linear job, int rows, Matrix weights) {
    const int tiles = weights.columns / kTile;
    std::byte* strips = allocate(row_scaled_strip_bytes(tiles) * weights.rows / kTile);
    for (int strip = 0; strip < weights.rows / kTile; ++strip) {
      kernels_.row_scaled()->pack_weights(rows_of(weights).from(strip * kTile), tiles,
                                          strips + strip * row_scaled_strip_bytes(tiles));
    }
    std::byte* passes = allocate(row_scaled_pass_bytes(tiles) * ceil_div(rows, kRowsPerPass));
    for (int row = 0; row < rows; row += kRowsPerPass) {
      kernels_.row_scaled()->quantise_pass(job.input.from(row), std::min(kRowsPerPass, rows - row), tiles,
                                           passes + row / kRowsPerPass * row_scaled_pass_bytes(tiles));
    }
    Matrix result{rows, job.gated ? weights.rows / 2 : weights.rows};
    job.rows = rows;
    job.input_tiles = tiles;
    job.weights = strips;
    job.output_tiles = result.columns / kTile;
    job.output.floats = rows_of(result);
    kernels_.row_scaled()->linear(job, passes);
    return result;
  }
  Matrix multiply(const Matrix& input, const Matrix& weights) {
    return multiply({.input = operand_of(input)}, input.rows, weights);
  }

  const Kernels& kernels_ = GetParam()->kernels(Precision::int8);
  std::seed_seq seed_{1};
  std::mt19937 random_{seed_};
  std::vector<Mapping> memory_;
};

TEST_P(RowScaledTest, MatchesThePlainProductAtEveryHeightAndInEveryChunk) {
  for (int rows = 1; rows <= kMaxLinearRows; ++rows) {
    const int columns = (1 + rows % 10) * kTile;
    const Matrix input = random_matrix(rows, columns, random_);
    const Matrix weights = random_matrix(2 * kTile, columns, random_);
    EXPECT_LT(relative_error(multiply(input, weights), plain_product(input, weights)), kTolerance) << rows << " rows";
  }
}

TEST_P(RowScaledTest, FusesBiasGeluResidualAndTheNextOperand) {
  const Matrix input = random_matrix(13, 128, random_);
  const Matrix weights = random_matrix(192, 128, random_, 0.2F);
  const Matrix bias = random_matrix(1, 192, random_);
  const Matrix residual = random_matrix(13, 192, random_);
  Matrix expected = plain_product(input, weights);
  for (std::size_t at = 0; at < expected.values.size(); ++at)
    expected.values[at] = testing::plain_gelu(expected.values[at] + bias.values[at % 192]) + residual.values[at];
  const Operand next = operand(13, 192);
  const Matrix result = multiply({.input = operand_of(input),
                                  .bias = bias[0],
                                  .activation = Activation::gelu,
                                  .residual = rows_of(residual),
                                  .output = {{}, next}},
                                 13, weights);
  EXPECT_LT(relative_error(result, expected), kTolerance);
  const Matrix later = random_matrix(kTile, 192, random_);
  EXPECT_LT(relative_error(multiply({.input = next}, 13, later), plain_product(result, later)), kTolerance);
}

TEST_P(RowScaledTest, GatesOneStripByTheOneBefore) {
  const Matrix input = random_matrix(9, 128, random_);
  const Matrix weights = random_matrix(4 * kTile, 128, random_, 0.2F);
  const Matrix biases = random_matrix(2, 2 * kTile, random_);
  const Matrix both = plain_product(input, weights);
  Matrix expected{9, 2 * kTile};
  for (int row = 0; row < expected.rows; ++row) {
    for (int at = 0; at < expected.columns; ++at) {
      const float* gate = both[row] + at + at / kTile * kTile;
      expected[row][at] = (gate[kTile] + biases[1][at]) / (1 + std::exp(-gate[0] - biases[0][at]));
    }
  }
  const Linear job{.input = operand_of(input),
                   .bias = biases[1],
                   .activation = Activation::sigmoid,
                   .gated = true,
                   .gate_bias = biases[0]};
  EXPECT_LT(relative_error(multiply(job, 9, weights), expected), 1.5 * kTolerance);
}

// One value in a span is rotated into 64 of one size, so every code is the largest.
TEST_P(RowScaledTest, TheLargestCodesDoNotOverflow) {
  Matrix weights{kTile, 80 * kTile};
  for (int row = 0; row < kTile; ++row) {
    for (int at = 0; at < weights.columns; at += kTile) weights[row][at] = row % 2 == 0 ? 3 : -3;
  }
  const Matrix input{2, weights.columns, weights.values};
  EXPECT_LT(relative_error(multiply(input, weights), plain_product(input, weights)), 1e-6);
}

TEST_P(RowScaledTest, AnOutlierIsSpreadOverItsSpan) {
  Matrix input = random_matrix(4, 256, random_);
  Matrix weights = random_matrix(kTile, 256, random_);
  for (int row = 0; row < input.rows; ++row) input[row][5] = 40;
  for (int row = 0; row < weights.rows; ++row) weights[row][5] = 0;
  // Unrotated, the other inputs would have 3 levels to a deviation, and an error of 9%.
  EXPECT_LT(relative_error(multiply(input, weights), plain_product(input, weights)), 0.035);
}

TEST_P(RowScaledTest, ARowOfZerosOrOfNoNumbersStaysWhatItIs) {
  Matrix input = random_matrix(3, 128, random_);
  std::fill_n(input[0], 128, 0.F);
  input[1][70] = NAN;
  const Matrix result = multiply(input, random_matrix(kTile, 128, random_));
  EXPECT_EQ(result[0][9], 0);
  EXPECT_TRUE(std::isnan(result[1][9]));
  EXPECT_TRUE(std::isfinite(result[2][9]));
}

std::vector<const InstructionSet*> sets_for_row_scales() {
  std::vector<const InstructionSet*> sets;
  for (const InstructionSet& set : supported_instruction_sets()) {
    // The best one stays in any case, so that a machine without any shows these tests as skipped.
    if (sets.empty() || set.kernels(Precision::int8).row_scaled() != nullptr) sets.push_back(&set);
  }
  return sets;
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, RowScaledTest, ::testing::ValuesIn(sets_for_row_scales()),
                         [](const auto& test) {
                           std::string name(test.param->name);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace hearth::kernels
