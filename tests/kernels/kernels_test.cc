#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <numeric>

#include "base/arithmetic.h"
#include "base/mapping.h"
#include "hearth/error.h"
#include "kernels/instruction_set.h"
#include "support/matrix_rows.h"
#include "support/plain_sparse.h"

namespace hearth::kernels {
namespace {

using testing::Matrix;
using testing::PlainHead;
using testing::random_matrix;
using testing::relative_error;

struct Variant {
  const InstructionSet* set;
  Precision precision;
};

std::vector<Variant> all_variants() {
  std::vector<Variant> variants;
  for (const InstructionSet& set : supported_instruction_sets()) {
    variants.insert(variants.end(), {{&set, Precision::int8}, {&set, Precision::f32}});
  }
  return variants;
}

class KernelsTest : public ::testing::TestWithParam<Variant> {
 protected:
  /// Each side of an int8 product has about 30 levels to a deviation, which makes 1.4% together.
  double tolerance() const { return GetParam().precision == Precision::int8 ? 0.025 : 1e-5; }

  std::byte* allocate(std::size_t bytes) { return memory_.emplace_back(Mapping::zeroed(bytes)).data(); }
  Operand operand(int rows, int columns) { return {allocate(kernels_.span_bytes() * rows * columns / kTile), rows}; }

  Operand operand_of(const Matrix& input) {
    const Operand result = operand(input.rows, input.columns);
    kernels_.elementwise(rows_of(input), input.rows, input.columns, Activation::none, {}, {{}, result});
    return result;
  }

  std::byte* pack(const Matrix& weights, const Kernels& packer) {
    const std::size_t strip = packer.block_bytes() * weights.columns / kTile;
    std::byte* blocks = allocate(strip * weights.rows / kTile);
    for (int row = 0; row < weights.rows; row += kTile) {
      packer.pack_weights(rows_of(weights).from(row), weights.columns / kTile, blocks + row / kTile * strip);
    }
    return blocks;
  }

  Linear product(Operand input, const Matrix& weights, Matrix& result) {
    return {.input = input,
            .rows = result.rows,
            .input_tiles = weights.columns / kTile,
            .weights = pack(weights, kernels_),
            .output_tiles = weights.rows / kTile,
            .output = {rows_of(result)}};
  }

  PackedHead room_for_head(int length) {
    const std::size_t bytes = ceil_div(length, kTile) * std::max(kernels_.block_bytes(), kTile * kernels_.span_bytes());
    return {allocate(bytes), allocate(bytes), reinterpret_cast<float*>(allocate(kTile * sizeof(float))), length};
  }

  const Kernels& kernels_ = GetParam().set->kernels(GetParam().precision);
  std::seed_seq seed_{1};
  std::mt19937 random_{seed_};
  std::vector<Mapping> memory_;
};

TEST_P(KernelsTest, LinearMatchesThePlainProductAtEveryHeight) {
  const Matrix weights = random_matrix(128, 192, random_);
  for (int rows = 1; rows <= kMaxLinearRows; ++rows) {
    const Matrix input = random_matrix(rows, 192, random_);
    Matrix result{rows, 128};
    kernels_.linear(product(operand_of(input), weights, result));
    EXPECT_LT(relative_error(result, plain_product(input, weights)), tolerance()) << rows << " rows";
  }
}

TEST_P(KernelsTest, LinearFusesBiasGeluResidualAndQuantisation) {
  const Matrix input = random_matrix(13, 128, random_);
  const Matrix weights = random_matrix(192, 128, random_, 0.2F);
  const Matrix bias = random_matrix(1, 192, random_);
  Matrix result = random_matrix(13, 192, random_);
  Matrix expected = plain_product(input, weights);
  for (std::size_t at = 0; at < expected.values.size(); ++at) {
    expected.values[at] = testing::plain_gelu(expected.values[at] + bias.values[at % 192]) + result.values[at];
  }
  Linear job = product(operand_of(input), weights, result);
  job.bias = bias[0];
  job.activation = Activation::gelu;
  job.residual = rows_of(result);
  job.output.operand = operand(13, 192);
  kernels_.linear(job);
  EXPECT_LT(relative_error(result, expected), tolerance());
  EXPECT_EQ(std::memcmp(job.output.operand.spans, operand_of(result).spans, kernels_.span_bytes() * 13 * 3), 0);
}

TEST_P(KernelsTest, HadamardIsTheTransformOfItsDefinition) {
  Matrix hadamard{kTile, kTile};
  for (unsigned at = 0; at < kTile * kTile; ++at)
    hadamard.values[at] = std::popcount(at / kTile & at % kTile) % 2 == 0 ? 0.125F : -0.125F;
  Matrix values = random_matrix(5, kTile, random_);
  const Matrix expected = plain_product(values, hadamard);
  kernels_.hadamard(values[0], 5);
  EXPECT_LT(relative_error(values, expected), 1e-6);
}

TEST_P(KernelsTest, RotatedRowsMeetRotatedInt4WeightsAtEveryHeight) {
  const Matrix weights = random_matrix(kTile, 128, random_);
  Matrix rotated = weights;
  kernels_.hadamard(rotated[0], 2 * kTile);
  std::byte* int4 = allocate(2 * kernels_.block_bytes());
  kernels_.pack_int4_weights(rows_of(rotated), 2, int4);
  for (int rows = 1; rows <= kMaxLinearRows; ++rows) {
    const Matrix input = random_matrix(rows, 128, random_);
    Operand spans = operand(rows, 128);
    spans.form = OperandForm::rotated_spans;
    kernels_.elementwise(rows_of(input), rows, 128, Activation::none, {}, {{}, spans});
    Matrix result{rows, kTile};
    Linear job = product(spans, weights, result);
    job.weights = int4;
    job.int4 = true;
    kernels_.linear(job);
    EXPECT_LT(relative_error(result, plain_product(input, weights)), 6 * tolerance()) << rows << " rows";
  }
}

// A vector times itself, or its opposite, is the largest sum that codes of its length can give.
TEST_P(KernelsTest, SumsDoNotOverflowOnAlignedVectors) {
  for (int width = 1; width <= kTile; ++width) {
    for (const int step : {1, 2, 4}) {
      Matrix weights{kTile, kTile};
      for (int row = 0; row < kTile; ++row) {
        for (int at = 0; at < width; at += step) weights[row][(row / 4 + at) % kTile] = row % 2 == 0 ? 3 : -3;
        for (int at = 0; at < kTile && row % 4 >= 2; at += 2) weights[row][at] *= -1;
      }
      const Matrix input{kMaxLinearRows, kTile, weights.values};
      Matrix result{kMaxLinearRows, kTile};
      kernels_.linear(product(operand_of(input), weights, result));
      ASSERT_LT(relative_error(result, plain_product(input, weights)), 0.04) << width << " wide, step " << step;
    }
  }
}

TEST_P(KernelsTest, AnEstimateIsNearTheProductAndGivesItsPeaks) {
  const Matrix weights = random_matrix(kTile, 192, random_);
  std::byte* int4 = allocate(3 * kernels_.block_bytes());
  kernels_.pack_int4_weights(rows_of(weights), 3, int4);
  for (int rows = 1; rows <= kMaxLinearRows; ++rows) {
    const Matrix input = random_matrix(rows, 192, random_);
    Matrix result{rows, kTile};
    Matrix peaks{rows, 1};
    Linear job = product(operand_of(input), weights, result);
    job.weights = int4;
    job.int4 = true;
    job.peaks = rows_of(peaks);
    kernels_.linear(job);
    EXPECT_LT(relative_error(result, plain_product(input, weights)), 6 * tolerance());
    for (int row = 0; row < rows; ++row) EXPECT_EQ(peaks[row][0], *std::max_element(result[row], result[row] + kTile));
  }
}

TEST_P(KernelsTest, AGatedProductWithEitherKindOfBlock) {
  const Matrix input = random_matrix(9, 128, random_);
  const Matrix weights = random_matrix(2 * kTile, 128, random_, 0.2F);
  const Matrix both = plain_product(input, weights);
  std::byte* int4 = allocate(4 * kernels_.block_bytes());
  const std::size_t strip =
      2 * (kernels_.int4_block_bytes() > 0 ? kernels_.int4_block_bytes() : kernels_.block_bytes());
  for (const int half : {0, 1}) kernels_.pack_int4_weights(rows_of(weights).from(half * kTile), 2, int4 + half * strip);

  for (const Activation activation : {Activation::silu, Activation::gelu_tanh}) {
    Matrix expected{9, kTile};
    for (std::size_t at = 0; at < expected.values.size(); ++at) {
      const double x = both[at / kTile][at % kTile];
      const double share = activation == Activation::silu
                               ? 1 / (1 + std::exp(-x))
                               : (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
      expected.values[at] = x * share * both[at / kTile][kTile + at % kTile];
    }
    Matrix result{9, kTile};
    Linear job = product(operand_of(input), weights, result);
    job.output_tiles = 1;
    job.activation = activation;
    job.gated = true;
    kernels_.linear(job);
    EXPECT_LT(relative_error(result, expected), 1.5 * tolerance());
    job.weights = int4;
    job.int4 = true;
    kernels_.linear(job);
    EXPECT_LT(relative_error(result, expected), 6 * tolerance());
  }
}

TEST_P(KernelsTest, AnRmsNormKeepsTheMean) {
  const Matrix input = random_matrix(11, 128, random_, 1, 3);
  const Matrix gain = random_matrix(1, 128, random_);
  Matrix expected = input;
  for (int row = 0; row < input.rows; ++row) {
    for (int at = 0; at < 128; ++at)
      expected[row][at] *= gain[0][at] / std::sqrt(testing::dot(input[row], input[row], 128) / 128 + 0.1);
  }
  Matrix result{11, 128};
  kernels_.norm({rows_of(input), 11, 128, gain[0], nullptr, 0.1F, {rows_of(result)}, /*subtracts_mean=*/false});
  EXPECT_LT(relative_error(result, expected), 1e-6);
}

TEST_P(KernelsTest, AnOutlierLeavesOtherSpansExact) {
  Matrix input = random_matrix(4, 128, random_);
  Matrix weights = random_matrix(kTile, 128, random_);
  for (int row = 0; row < input.rows; ++row) input[row][5] = 1e4;
  for (int row = 0; row < weights.rows; ++row) std::fill_n(weights[row], kTile, 0.F);
  Matrix result{4, kTile};
  kernels_.linear(product(operand_of(input), weights, result));
  EXPECT_LT(relative_error(result, plain_product(input, weights)), tolerance());
}

TEST_P(KernelsTest, ReadsWeightsThatAnotherInstructionSetOfItsLayoutPacked) {
  const Matrix weights = random_matrix(128, 128, random_);
  for (const InstructionSet& other : supported_instruction_sets()) {
    if (other.kernels(GetParam().precision).layout() != kernels_.layout()) continue;
    const std::byte* blocks = pack(weights, other.kernels(GetParam().precision));
    Matrix unpacked{128, 128};
    for (int row = 0; row < 128; ++row) kernels_.unpack_weights(blocks, 2, row, unpacked[row]);
    EXPECT_LT(relative_error(unpacked, weights), tolerance()) << other.name;
  }
}

TEST_P(KernelsTest, GeluHoldsFromTinyToHugeInputs) {
  Matrix input{1, 64 * kTile};
  for (int at = 0; at < input.columns; ++at) input[0][at] = std::sinh((at - 2048) / 128.0);
  Matrix result{1, input.columns};
  kernels_.elementwise(rows_of(input), 1, input.columns, Activation::gelu, {}, {rows_of(result)});
  const double allowed = GetParam().precision == Precision::int8 ? 2e-4 : 2e-6;
  for (int at = 0; at < input.columns; ++at) {
    ASSERT_NEAR(result[0][at], testing::plain_gelu(input[0][at]), allowed) << input[0][at];
  }
}

TEST_P(KernelsTest, ReluZeroesJustTheNegatives) {
  const Matrix input = random_matrix(1, kTile, random_);
  Matrix result{1, kTile};
  kernels_.elementwise(rows_of(input), 1, kTile, Activation::relu, {}, {rows_of(result)});
  for (int at = 0; at < kTile; ++at) ASSERT_EQ(result[0][at], std::max(0.F, input[0][at]));
}

TEST_P(KernelsTest, LayerNormMatchesThePlainOneFarFromZero) {
  const Matrix input = random_matrix(3, 384, random_, 2, 30);
  const Matrix affine = random_matrix(2, 384, random_);
  Matrix expected{3, 384};
  for (int row = 0; row < 3; ++row) {
    const double mean = std::accumulate(input[row], input[row] + 384, 0.0) / 384;
    const double deviation = std::sqrt(testing::dot(input[row], input[row], 384) / 384 - mean * mean + 1e-5);
    for (int at = 0; at < 384; ++at)
      expected[row][at] = (input[row][at] - mean) / deviation * affine[0][at] + affine[1][at];
  }
  Matrix result{3, 384};
  kernels_.norm({rows_of(input), 3, 384, affine[0], affine[1], 1e-5F, {rows_of(result)}});
  EXPECT_LT(relative_error(result, expected), 1e-5);
}

TEST_P(KernelsTest, LayerNormLeavesThePaddingOut) {
  Matrix values{1, kTile};
  values[0][0] = 5;
  values[0][1] = 3;
  Matrix affine{2, kTile};
  affine[0][0] = affine[0][1] = 1;
  kernels_.norm({rows_of(values), 1, 2, affine[0], affine[1], 1e-9F, {rows_of(values)}});
  EXPECT_NEAR(values[0][0], 1, 1e-4);
  EXPECT_EQ(values[0][2], 0);
}

TEST_P(KernelsTest, AHeadOfTwoTilesMatchesThePlainOne) {
  constexpr int kLength = 100;
  PlainHead head{random_matrix(kTile, 2 * kTile, random_), random_matrix(kLength, 2 * kTile, random_),
                 random_matrix(kLength, 2 * kTile, random_), 0.125};
  const std::array parts = {room_for_head(kLength), room_for_head(kLength)};
  for (const int part : {0, 1}) {
    kernels_.pack_head_as_spans(
        {rows_of(head.keys).from(0, part * kTile), rows_of(head.values).from(0, part * kTile), kLength}, 0.125F,
        parts.at(part));
  }
  Matrix result{kTile, 2 * kTile};
  kernels_.attend(rows_of(head.queries), kTile, parts, allocate(kernels_.attend_scratch_bytes(kLength)),
                  {rows_of(result)});
  EXPECT_LT(relative_error(result, head.attend([](int, int) { return true; })), 2 * tolerance());
}

TEST_P(KernelsTest, AllThreeAttentionsMatchThePlainOne) {
  for (const int length : {1, 5, 63, 64, 65, 200, 1500}) {
    for (const float sharpness : {0.3F, 2.F}) {
      SCOPED_TRACE(std::to_string(length) + " keys, sharpness " + std::to_string(sharpness));
      const int count = 1 + length % kMaxLinearRows;
      const Matrix queries = random_matrix(count, kTile, random_, sharpness);
      const Matrix keys = random_matrix(length, kTile, random_, 1, 3);
      const Matrix values = random_matrix(length, kTile, random_);
      const Matrix expected = plain_attention(queries, keys, values);
      const Head head{rows_of(keys), rows_of(values), length};
      const PackedHead packed = room_for_head(length);

      Matrix many{count, kTile};
      kernels_.pack_head_as_spans(head, 0.125F, packed);
      kernels_.attend(rows_of(queries), count, {&packed, 1}, allocate(kernels_.attend_scratch_bytes(length)),
                      {rows_of(many)});
      EXPECT_LT(relative_error(many, expected), 2 * tolerance());

      const int tiles = ceil_div(length, kTile);
      Matrix scores{count, tiles * kTile};
      Matrix few{count, kTile};
      kernels_.pack_head_as_weights(head, packed);
      kernels_.matmul_attention({.queries = rows_of(queries),
                                 .rows = count,
                                 .scale = 0.125F,
                                 .head = {&packed, 1},
                                 .scratch = allocate(kernels_.matmul_attention_scratch_bytes(count, length)),
                                 .output = {rows_of(few)}});
      EXPECT_LT(relative_error(few, expected), 2 * tolerance());

      std::vector<int> slots(length);
      std::iota(slots.begin(), slots.end(), 0);
      std::ranges::shuffle(slots, random_);
      std::byte* cache = allocate(length * kernels_.cache_entry_bytes());
      for (int key = 0; key < length; ++key) {
        kernels_.write_cache_entry(keys[key], values[key], cache + slots[key] * kernels_.cache_entry_bytes());
      }
      Matrix cached{count, kTile};
      for (int row = 0; row < count; ++row) {
        kernels_.attend_cached({queries[row], 0.125F, cache, 1, 0, slots, scores[0], {rows_of(cached).from(row)}});
      }
      EXPECT_LT(relative_error(cached, expected), tolerance());
    }
  }
}

TEST_P(KernelsTest, RelativePositionsAndAMaskMatchThePlainDefinition) {
  constexpr int kSize = 2 * kTile;
  constexpr int kReach = 159;
  constexpr float kScale = 0.1F;
  const Matrix position_keys = random_matrix(round_up(2 * kReach + 1, kTile), kSize, random_);
  const Matrix query_bias = random_matrix(1, kSize, random_);
  const int tiles = position_keys.rows / kTile;
  std::byte* blocks = allocate(2 * tiles * kernels_.block_bytes());
  for (int block = 0; block < 2 * tiles; ++block) {
    kernels_.pack_weights(rows_of(position_keys).from(block % tiles * kTile, block / tiles * kTile), 1,
                          blocks + block * kernels_.block_bytes());
  }
  for (const auto [length, first, count] :
       {std::array{1, 0, 1}, {33, 0, 33}, {160, 0, 48}, {160, 112, 48}, {130, 63, 7}}) {
    const Matrix queries = random_matrix(count, kSize, random_);
    const Matrix keys = random_matrix(length, kSize, random_);
    const Matrix values = random_matrix(length, kSize, random_);
    std::vector<KeyRange> visible(count);
    Matrix expected{count, kSize};
    for (int row = 0; row < count; ++row) {
      visible[row] = row % 2 == 0 ? KeyRange{0, length} : KeyRange{(first + row) / 2, first + row + 1};
      double total = 0;
      for (int key = visible[row].first; key < visible[row].end; ++key) {
        const float* position_key = position_keys[kReach + key - (first + row)];
        const double weight = std::exp(kScale * (testing::dot(queries[row], keys[key], kSize) +
                                                 testing::dot(queries[row], position_key, kSize) +
                                                 testing::dot(query_bias[0], position_key, kSize)));
        total += weight;
        for (int at = 0; at < kSize; ++at) expected[row][at] += weight * values[key][at];
      }
      for (int at = 0; at < kSize; ++at) expected[row][at] /= total;
    }
    const std::array parts = {room_for_head(length), room_for_head(length)};
    for (const int part : {0, 1})
      kernels_.pack_head_as_weights(
          {rows_of(keys).from(0, part * kTile), rows_of(values).from(0, part * kTile), length}, parts.at(part));
    Matrix result{count, kSize};
    kernels_.matmul_attention({rows_of(queries),
                               count,
                               kScale,
                               parts,
                               visible,
                               {blocks, tiles, query_bias[0], kReach - first},
                               allocate(kernels_.matmul_attention_scratch_bytes(count, length)),
                               {rows_of(result)}});
    EXPECT_LT(relative_error(result, expected), 2 * tolerance())
        << count << " queries from " << first << " of " << length;
  }
}

TEST_P(KernelsTest, ADepthwiseConvolutionMatchesThePlainOne) {
  constexpr int kRows = 21;
  for (const auto [bands, kernel, band_kernel, stride, channels] :
       {std::array{1, 9, 1, 1, kTile}, {7, 3, 3, 2, kTile}, {10, 3, 3, 2, 1}, {4, 1, 5, 3, 1}}) {
    const Matrix input = random_matrix(kRows, bands * channels, random_);
    const Matrix weights = random_matrix(kernel * band_kernel, kTile, random_);
    const Matrix bias = random_matrix(1, kTile, random_);
    Matrix expected{ceil_div(kRows, stride), ceil_div(bands, stride) * kTile};
    for (int at = 0; at < std::ssize(expected.values); ++at) {
      double sum = bias[0][at % kTile];
      for (int tap = 0; tap < weights.rows; ++tap) {
        const int row = at / expected.columns * stride + tap / band_kernel - kernel / 2;
        const int band = at % expected.columns / kTile * stride + tap % band_kernel - band_kernel / 2;
        if (row >= 0 && row < kRows && band >= 0 && band < bands)
          sum += weights[tap][at % kTile] * input[row][band * channels + at % channels];
      }
      expected.values[at] = std::max(sum, 0.0);
    }
    Matrix result{expected.rows, expected.columns};
    kernels_.convolve_depthwise({rows_of(input),
                                 0,
                                 kRows,
                                 channels,
                                 channels == 1,
                                 bands,
                                 kernel,
                                 band_kernel,
                                 stride,
                                 weights[0],
                                 bias[0],
                                 Activation::relu,
                                 0,
                                 result.rows,
                                 {rows_of(result)},
                                 kTile});
    EXPECT_LT(relative_error(result, expected), 1e-6) << bands << " bands";
  }
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, KernelsTest, ::testing::ValuesIn(all_variants()), [](const auto& test) {
  std::string name(test.param.set->name);
  std::ranges::replace(name, '-', '_');
  return name + (test.param.precision == Precision::int8 ? "_int8" : "_f32");
});

TEST(InstructionSet, TheSettingForcesOneOrFails) {
  for (const InstructionSet& set : supported_instruction_sets()) {
    ::setenv("HEARTH_ISA", std::string(set.name).c_str(), 1);
    EXPECT_EQ(&chosen_instruction_set(), &set);
  }
  ::setenv("HEARTH_ISA", "mmx", 1);
  EXPECT_THROW(chosen_instruction_set(), OptionError);
  ::unsetenv("HEARTH_ISA");
  EXPECT_EQ(&chosen_instruction_set(), &supported_instruction_sets().front());
}

}  // namespace
}  // namespace hearth::kernels
