#include <gtest/gtest.h>

#include "base/mapping.h"
#include "kernels/instruction_set.h"
#include "support/matrix_rows.h"
#include "support/plain_sparse.h"

namespace hearth::kernels {
namespace {

using testing::Matrix;
using testing::PlainHead;
using testing::random_matrix;
using testing::relative_error;

constexpr int kLength = 300;
constexpr std::array kTable = {3, 0, 4, 1, 2};

using PagedVariant = std::tuple<int, Precision, int>;

class PagedKernelsTest : public ::testing::TestWithParam<PagedVariant> {
 protected:
  double tolerance() const { return std::get<Precision>(GetParam()) == Precision::int8 ? 0.035 : 1e-5; }

  /// In uneven pieces, over what an earlier sequence left there.
  void store() {
    Matrix stale = random_matrix(kTile, size_, random_, 30);
    for (int first = 0; first < kLength; first += kTile)
      kernels_.store({rows_of(stale), rows_of(stale), kTile}, first, cache_);
    for (int first = 0, count = 0; first < kLength; first += count) {
      count = std::min({1 + first % 23, kTile - first % kTile, kLength - first});
      kernels_.store({rows_of(head_.keys).from(first), rows_of(head_.values).from(first), count}, first, cache_);
    }
  }

  Matrix by_tiles(int window) {
    Matrix result{kLength, size_};
    for (int first = 0; first < kLength; first += kTile) {
      std::vector<KeyRange> visible;
      for (int at = first; at < std::min(kLength, first + kTile); ++at)
        visible.push_back({std::max(0, at - window + 1), at + 1});
      std::vector<int> pages(first / kTile + 1);
      std::iota(pages.begin(), pages.end(), 0);
      kernels_.attend_tile(
          {rows_of(head_.queries).from(first), visible, scale_, cache_, pages, rows_of(result).from(first)});
    }
    return result;
  }

  const PagedKernels& kernels_ =
      supported_instruction_sets()[std::get<0>(GetParam())].paged_kernels(std::get<Precision>(GetParam()));
  const int size_ = std::get<2>(GetParam());
  const float scale_ = 1.5F / std::sqrt(static_cast<float>(size_));
  std::mt19937 random_{1};
  PlainHead head_{random_matrix(kLength, size_, random_), random_matrix(kLength, size_, random_),
                  random_matrix(kLength, size_, random_), scale_};
  const std::size_t page_bytes_ = kernels_.page_bytes(size_ / kTile);
  const Mapping pool_ = Mapping::zeroed(kTable.size() * page_bytes_);
  const PagedHead cache_{pool_.data(), page_bytes_, kTable, size_ / kTile};
};

TEST_P(PagedKernelsTest, TilesOfQueriesMatchPlainAttention) {
  store();
  for (const int window : {kLength, 70, 1}) {
    const Matrix expected = head_.attend([&](int query, int key) { return key <= query && key > query - window; });
    EXPECT_LT(relative_error(by_tiles(window), expected), tolerance()) << window;
  }
}

TEST_P(PagedKernelsTest, SingleRowsMatchPlainAttention) {
  store();
  for (const KeyRange range : {KeyRange{0, kLength}, {70, 129}, {5, 6}}) {
    Matrix result{kLength, size_};
    std::array<float, kMaxRowHeads> log_sums{};
    for (int row = 0, heads = 0; row < kLength; row += heads) {
      heads = std::min(heads % kMaxRowHeads + 1, kLength - row);
      kernels_.attend_row(
          {rows_of(head_.queries).from(row), heads, range, scale_, cache_, rows_of(result).from(row), log_sums.data()});
    }
    EXPECT_LT(relative_error(result, head_.attend([&](int, int key) { return key >= range.first && key < range.end; })),
              tolerance());
  }
}

TEST_P(PagedKernelsTest, AFirstTokenThatTakesMostAttentionDoesNotDrownTheRest) {
  for (int row = 0; row < kLength; ++row) head_.queries[row][0] = 4;
  head_.keys[0][0] = 2.5F / scale_;
  for (int at = 0; at < size_; ++at) head_.values[0][at] *= 0.001F;
  store();
  EXPECT_LT(relative_error(by_tiles(kLength), head_.attend([](int query, int key) { return key <= query; })),
            3 * tolerance());
}

TEST_P(PagedKernelsTest, TheEstimateMatchesItsDefinition) {
  store();
  for (const auto [block_size, stride, first_group, groups] :
       {std::array{64, 8, 8, 24}, {128, 4, 0, 64}, {192, 3, 30, 34}, {64, 64, 1, 3}}) {
    const int blocks = ((first_group + groups) * stride - 1) / block_size + 1;
    Matrix mass{blocks, kTile};
    AttentionEstimate job{rows_of(head_.queries).from(first_group * stride),
                          first_group,
                          groups,
                          stride,
                          block_size,
                          scale_,
                          cache_,
                          nullptr,
                          rows_of(mass)};
    const Mapping scratch = Mapping::zeroed(kernels_.estimate_scratch_bytes(job));
    job.scratch = scratch.data();
    kernels_.estimate(job);
    for (int group = 0; group < groups; ++group) {
      std::vector<double> expected = head_.group_mass(first_group + group, block_size, stride);
      expected.resize(blocks);
      for (int block = 0; block < blocks; ++block)
        ASSERT_NEAR(mass[block][group], expected[block], tolerance() / 4) << stride;
    }
  }
}

std::string name_of(const ::testing::TestParamInfo<PagedVariant>& info) {
  const auto [set, precision, size] = info.param;
  std::string name(supported_instruction_sets()[set].name);
  std::erase(name, '-');
  return name + (precision == Precision::int8 ? "_int8_" : "_f32_") + std::to_string(size);
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, PagedKernelsTest,
                         ::testing::Combine(::testing::Range<int>(0, supported_instruction_sets().size()),
                                            ::testing::Values(Precision::int8, Precision::f32),
                                            ::testing::Values(64, 192)),
                         name_of);

}  // namespace
}  // namespace hearth::kernels
