#include <gtest/gtest.h>

#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/sparse_blocks.h"
#include "graph/passes.h"
#include "support/plain_sparse.h"

namespace hearth::cpu {
namespace {

using namespace graph;
using testing::columns_of;
using testing::Matrix;
using testing::PlainHead;
using testing::random_matrix;
using testing::relative_error;

constexpr int kHeadSize = 64;
/// Two query heads, and then the keys and the values that they share.
constexpr int kInputWidth = 4 * kHeadSize;

struct Stream {
  Matrix input;
  SparsePrefill sparse;
  /// How many rows it adds to each run, until it has none left.
  int chunk = 0;
  std::vector<std::uint8_t> types = std::vector<std::uint8_t>(input.rows);
  Matrix output{input.rows, 2 * kHeadSize};
  std::unique_ptr<PageReads> reads = std::make_unique<PageReads>();

  PlainHead head(int index, double scale) const {
    return {columns_of(input, index * kHeadSize, kHeadSize), columns_of(input, 2 * kHeadSize, kHeadSize),
            columns_of(input, 3 * kHeadSize, kHeadSize), scale};
  }
};

void run_together(std::span<Stream> streams, float scale, int window = 0) {
  constexpr int kPagesEach = 16;
  Graph graph;
  const Value x = graph.add(real_input("x", kInputWidth));
  std::vector<int> pages(kPagesEach * streams.size());
  std::iota(pages.rbegin(), pages.rend(), 0);
  graph.add_output(graph.add_attention({kHeadSize, scale, {true, window, Mask::Groups::bidirectional}},
                                       {.queries = graph.add(Columns{0, 128}, {x}),
                                        .keys = graph.add(Columns{128, 64}, {x}),
                                        .values = graph.add(Columns{192, 64}, {x}),
                                        .token_types = graph.add(index_input("types"))}));
  const auto program = load({{sdpa_to_paged_attention(graph, static_cast<int>(pages.size()), /*is_exact=*/true)}},
                            {.precision = Precision::f32, .threads = 2});
  const auto context = program->create_context();
  const auto runner = program->create_runner(0);
  for (int step = 0;; ++step) {
    std::vector<Sequence> sequences;
    std::vector<float> features;
    std::vector<std::uint8_t> types;
    std::vector<float*> outputs;
    for (std::size_t index = 0; index < streams.size(); ++index) {
      Stream& stream = streams[index];
      const int past = step * stream.chunk;
      const int rows = std::min(stream.chunk, stream.input.rows - past);
      if (rows <= 0) continue;
      sequences.push_back({.context = context.get(),
                           .rows = rows,
                           .past = past,
                           .pages = std::span(pages).subspan(index * kPagesEach, kPagesEach),
                           .sparse = stream.sparse,
                           .reads = stream.reads.get()});
      features.insert(features.end(), stream.input[past], stream.input[past] + rows * kInputWidth);
      std::copy_n(&stream.types[past], rows, std::back_inserter(types));
      for (int row = 0; row < rows; ++row) outputs.push_back(stream.output[past + row]);
    }
    if (sequences.empty()) return;
    const Tensor ids{ElementType::u8, {std::ssize(types)}, std::as_bytes(std::span(types))};
    const Output output = runner->run({sequences, {{"x", features}, {"types", &ids}}})[0];
    for (int row = 0; row < std::ssize(outputs); ++row) std::ranges::copy(output.row(row), outputs[row]);
  }
}

/// The example that goes with the definition: 16 tokens of one channel, here each repeated.
Matrix worked_example(int repeats) {
  constexpr std::array kKeys = {1, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1, 1, 0, 0, 0, 1};
  Matrix input{16 * repeats, kInputWidth};
  for (int row = 0; row < input.rows; ++row) {
    const int token = row / repeats;
    input[row][0] = input[row][kHeadSize] = 1 + token % 2;
    input[row][2 * kHeadSize] = kKeys.at(token);
    input[row][3 * kHeadSize] = token;
  }
  return input;
}

TEST(SparseAttentionTest, ThePlainReferenceGivesTheWorkedExample) {
  const PlainHead head = Stream{worked_example(1)}.head(0, 1);
  EXPECT_NEAR(head.group_mass(6, 4, 2)[2] + head.group_mass(7, 4, 2)[2], 1.1854, 1e-4);
  EXPECT_EQ(head.kept_blocks(2, 4, 2, 0.8), (std::set{0, 2}));
  EXPECT_EQ(head.kept_blocks(3, 4, 2, 0.8), (std::set{0, 2, 3}));
  EXPECT_EQ(head.kept_blocks(2, 4, 2, 0.9), (std::set{0, 1, 2}));
}

TEST(SparseAttentionTest, TheBackEndGivesTheWorkedExample) {
  std::array streams = {Stream{worked_example(16), {0.8F, 64, 32, 0, 256}, 256},
                        Stream{worked_example(16), {0.9F, 64, 32, 0, 256}, 256}};
  run_together(streams, 1);
  EXPECT_NEAR(streams[0].output[255][0], 8.3023, 1e-4);
  EXPECT_EQ(streams[0].reads->read * 10, streams[0].reads->visible * 8);
  EXPECT_NEAR(streams[1].output[255][0], 7.9841, 1e-4);
}

TEST(SparseAttentionTest, TiesGoToTheLowerBlock) {
  std::array<int, 5> room{};
  const auto kept = choose_blocks(std::array{1.F, 1.F, 1.F, 1.F, 1.F}, 0.5F, room);
  EXPECT_EQ(std::vector(kept.begin(), kept.end()), (std::vector{0, 1, 4}));
}

TEST(SparseAttentionTest, EachSequenceOfABatchGetsItsOwnMasksHoweverItIsChunked) {
  constexpr float kScale = 0.5F;
  std::mt19937 random(1);
  const auto input = [&](int rows) { return random_matrix(rows, kInputWidth, random); };
  std::array streams = {
      Stream{input(700), {0.7F, 64, 8, 0, 600}, 700},  Stream{input(700), {0.5F, 128, 16, 200, 700}, 256},
      Stream{input(600), {0.6F, 192, 2, 0, 600}, 192}, Stream{input(400), {0, 64, 8, 0, 400}, 100},
      Stream{input(300), {1, 64, 8, 0, 300}, 128},     Stream{input(300), {0.5F, 64, 8, 0, 300}, 1}};
  run_together(streams, kScale);
  for (const Stream& stream : streams) {
    const auto [threshold, size, stride, first, end] = stream.sparse;
    for (const int index : {0, 1}) {
      const PlainHead head = stream.head(index, kScale);
      std::map<int, std::set<int>> kept;
      for (int start = 0; threshold < 1 && start + size <= end; start += size) {
        const bool in_one_run = start / stream.chunk == (start + size - 1) / stream.chunk;
        if (start >= first && in_one_run) kept[start / size] = head.kept_blocks(start / size, size, stride, threshold);
      }
      const Matrix expected = head.attend([&](int query, int key) {
        return key <= query && (!kept.contains(query / size) || kept[query / size].contains(key / size));
      });
      EXPECT_LT(relative_error(columns_of(stream.output, index * kHeadSize, kHeadSize), expected), 1e-5)
          << stream.chunk;
    }
  }
  EXPECT_LT(streams[0].reads->read, streams[0].reads->visible);
  EXPECT_EQ(streams[4].reads->read, streams[4].reads->visible);
}

TEST(SparseAttentionTest, AGroupKeepsItsOwnBlocks) {
  constexpr int kFirst = 300;
  constexpr int kEnd = 600;
  for (const int size : {64, 128}) {
    std::mt19937 random(1);
    std::array streams = {Stream{random_matrix(896, kInputWidth, random), {0, size, 8, 0, 896}, 896}};
    std::fill(&streams[0].types[kFirst], &streams[0].types[kEnd], 1);
    run_together(streams, 0.2F);
    const auto touches = [&](int position) {
      return position / size >= kFirst / size && position / size <= (kEnd - 1) / size;
    };
    const Matrix expected = streams[0].head(0, 0.2F).attend([&](int query, int key) {
      const bool kept = key < size || key / size == query / size || (touches(query) && touches(key));
      return kept && key < (query >= kFirst && query < kEnd ? kEnd : query + 1);
    });
    EXPECT_LT(relative_error(columns_of(streams[0].output, 0, kHeadSize), expected), 1e-5) << size;
  }
}

TEST(SparseAttentionTest, ALayerWithAWindowStaysDense) {
  std::mt19937 random(1);
  std::array streams = {Stream{random_matrix(500, kInputWidth, random), {0, 64, 8, 0, 500}, 500}};
  run_together(streams, 0.2F, 300);
  const Matrix expected =
      streams[0].head(0, 0.2F).attend([](int query, int key) { return key <= query && key > query - 300; });
  EXPECT_LT(relative_error(columns_of(streams[0].output, 0, kHeadSize), expected), 1e-5);
}

}  // namespace
}  // namespace hearth::cpu
