#include "kernels/stored_strip.h"

#include <gtest/gtest.h>

#include <cstring>

#include "base/mapping.h"
#include "kernels/instruction_set.h"
#include "support/matrix_rows.h"

namespace hearth::kernels {
namespace {

using enum ElementType;
using testing::Matrix;
using testing::random_matrix;
using testing::relative_error;

constexpr std::array kStoredTypes = {q4_0, q4_1, q5_0, q5_1, q4_k, q5_k, q6_k, iq4_nl, iq4_xs};

/// 64 outputs' weights, as a strip and as the plain decoder reads them.
struct StoredWeights {
  StoredWeights(ElementType stored, int columns)
      : type(stored),
        values{kTile, columns},
        memory(Mapping::zeroed(strip_layout(type)->strip_bytes(columns / kTile))) {}

  /// Each block is drawn until its values are finite and of a sensible size.
  template <typename DrawByte>
  void fill(DrawByte draw_byte) {
    const std::size_t size = storage_size(type, block_values(type));
    std::vector<std::byte> row(storage_size(type, values.columns));
    for (int output = 0; output < kTile; ++output) {
      for (std::size_t block = 0; block < row.size() / size; ++block) {
        const std::span bytes = std::span(row).subspan(block * size, size);
        const std::span decoded(values[output] + block * block_values(type), block_values(type));
        const auto is_below = [&](float limit) {
          return std::ranges::all_of(decoded, [&](float value) { return std::abs(value) < limit; });
        };
        do {
          std::ranges::generate(bytes, draw_byte);
          Tensor{.type = type, .bytes = bytes}.read(0, decoded);
        } while (!is_below(10) || is_below(0.1F));
      }
      ASSERT_TRUE(pack_stored_row(type, row, output, values.columns / kTile, memory.data()));
    }
  }

  WeightStrip strip() const { return {memory.data(), type}; }
  Matrix unpacked() const {
    Matrix result{kTile, values.columns};
    for (int output = 0; output < kTile; ++output)
      unpack_stored_row(strip(), output, values.columns / kTile, result[output]);
    return result;
  }

  ElementType type;
  Matrix values;
  Mapping memory;
};

class StoredStripTest : public ::testing::TestWithParam<InstructionSet> {
 protected:
  StoredWeights random_weights(ElementType type) {
    // A last superblock that is not whole, where the type allows one.
    StoredWeights weights(type, block_values(type) == 32 ? 448 : 512);
    weights.fill([&] { return static_cast<std::byte>(random_()); });
    return weights;
  }

  /// The error beside the plain product with the very integers that the input was rounded to.
  double product_error(Matrix input, const std::vector<WeightStrip>& strips, const Matrix& weights) const {
    const int tiles = input.columns / kTile;
    const Mapping spans = Mapping::zeroed(kernels_.span_bytes() * input.rows * tiles);
    const Mapping scratch = Mapping::zeroed(kStripScratchBytes * input.rows * tiles);
    const Operand operand{spans.data(), input.rows};
    kernels_.elementwise(rows_of(input), input.rows, input.columns, Activation::none, {}, {{}, operand});
    for (int index = 0; index < input.rows * tiles; ++index) {
      const std::byte* span = spans.data() + index * kernels_.span_bytes();
      float scale = 0;
      std::memcpy(&scale, span + kTile, sizeof scale);
      for (int at = 0; at < kTile; ++at)
        input[index % input.rows][index / input.rows * kTile + at] =
            scale * static_cast<float>(std::to_integer<std::int8_t>(span[at]));
    }
    Matrix result{input.rows, weights.rows};
    kernels_.linear({.input = operand,
                     .rows = input.rows,
                     .input_tiles = tiles,
                     .output_tiles = weights.rows / kTile,
                     .output = {rows_of(result)},
                     .strips = strips.data(),
                     .scratch = scratch.data()});
    return relative_error(result, plain_product(input, weights));
  }

  const Kernels& kernels_ = GetParam().kernels(Precision::int8);
  std::seed_seq seed_{1};
  std::mt19937 random_{seed_};
};

TEST_P(StoredStripTest, NoWeightIsRoundedAgainAtAnyHeight) {
  for (const ElementType type : kStoredTypes) {
#ifdef __aarch64__
    // Their plain decoder is ggml's, which the build for Arm lacks. The next test still multiplies them.
    if (strip_layout(type)->is_nonlinear) continue;
#endif
    const StoredWeights weights = random_weights(type);
    EXPECT_LT(relative_error(weights.unpacked(), weights.values), 1e-7) << static_cast<int>(type);
    for (const int rows : {1, 2, 3, 4, 5, 6, 7, 13, kMaxLinearRows}) {
      EXPECT_LT(product_error(random_matrix(rows, weights.values.columns, random_), {weights.strip()}, weights.values),
                1e-5)
          << static_cast<int>(type) << " with " << rows << " rows";
    }
  }
}

TEST_P(StoredStripTest, TheLargestLevelsDoNotOverflow) {
  for (const ElementType type : kStoredTypes) {
    const StripLayout layout = *strip_layout(type);
    StoredWeights weights(type, kTile);
    constexpr std::uint16_t kOne = 0x3C00;
    SuperblockRow row{.factor = kOne};
    row.codes.fill((1 << layout.bits) - 1);
    row.scales.fill(layout.has_factors ? 1 : kOne);
    for (int output = 0; output < kTile; ++output)
      write_superblock_row(layout, row, output, 0, 1, weights.memory.data());
    // Equal values in only a part of a span get the largest codes.
    for (const int rows : {1, 5}) {
      for (int width = 1; width <= kTile; ++width) {
        Matrix input{rows, kTile};
        for (int at = 0; at < rows; ++at) std::fill_n(input[at], width, at == 1 ? -1 : 1);
        ASSERT_LT(product_error(input, {weights.strip()}, weights.unpacked()), 1e-5)
            << static_cast<int>(type) << ", " << width << " wide";
      }
    }
  }
}

TEST_P(StoredStripTest, StripsOfOneMatmulMayDiffer) {
  const StoredWeights first = random_weights(q4_k);
  const StoredWeights last = random_weights(q6_k);
  Matrix middle = random_matrix(kTile, 512, random_);
  const Mapping blocks = Mapping::zeroed(8 * kernels_.block_bytes());
  kernels_.pack_weights(rows_of(middle), 8, blocks.data());
  for (int output = 0; output < kTile; ++output) kernels_.unpack_weights(blocks.data(), 8, output, middle[output]);
  Matrix all{3 * kTile, 512, first.values.values};
  for (const Matrix* part : {&std::as_const(middle), &last.values})
    all.values.insert(all.values.end(), part->values.begin(), part->values.end());
  EXPECT_LT(product_error(random_matrix(9, 512, random_), {first.strip(), {blocks.data()}, last.strip()}, all), 1e-5);
}

// llama.cpp's own Q4_K and Q5_K miss normal weights by 7.1% and 3.6%.
TEST_P(StoredStripTest, OurRoundingIsAsCloseAsLlamaCpps) {
  for (const auto [type, bound] : {std::pair(q4_k, 0.071), {q5_k, 0.036}}) {
    StoredWeights weights(type, 576);
    weights.values = random_matrix(kTile, 576, random_, 0.02F);
    std::fill_n(weights.values[1], 576, 0.F);
    std::fill_n(weights.values[2], 300, 0.02F);
    kernels_.quantise_strip(rows_of(weights.values), 9, type, weights.memory.data());
    EXPECT_LT(relative_error(weights.unpacked(), weights.values), bound);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, StoredStripTest,
                         ::testing::ValuesIn(supported_instruction_sets().begin(), supported_instruction_sets().end()),
                         [](const auto& test) {
                           std::string name(test.param.name);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(StoredStrip, AScaleThatIsNotFiniteIsRefused) {
  for (const ElementType type : kStoredTypes) {
    const StoredWeights weights(type, kSuperblock);
    const std::vector<std::byte> ones(storage_size(type, kSuperblock), std::byte{0xFF});
    EXPECT_FALSE(pack_stored_row(type, ones, 0, 4, weights.memory.data()));
  }
}

}  // namespace
}  // namespace hearth::kernels
