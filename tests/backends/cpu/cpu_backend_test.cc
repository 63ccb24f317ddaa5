#include "backends/cpu/cpu_backend.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "graph/passes.h"
#include "support/plain_math.h"
#include "support/weights.h"

namespace hearth::cpu {
namespace {

using namespace graph;
using testing::Matrix;
using testing::random_matrix;
using testing::relative_error;
using testing::weight_of;

constexpr int kWidth = 128;
constexpr int kSlots = 128;
const Input kRows = real_input("x", kWidth);
const Attention kPlain{64, 0.125F};
const State kCross{"cross", State::Kind::cross_cache, kWidth, 64, 200};

/// Attends to kCross.
Graph cross_decoder() {
  Graph graph;
  graph.add_output(graph.add_attention(kPlain, {.queries = graph.add(kRows), .cache = graph.add(kCross)}));
  return graph;
}

Matrix rows_of(const Output& output, int first, int count) {
  Matrix matrix{count, output.width};
  for (int row = 0; row < count; ++row) std::ranges::copy(output.row(first + row), matrix[row]);
  return matrix;
}

class CpuBackendTest : public ::testing::TestWithParam<Precision> {
 protected:
  double tolerance() const { return GetParam() == Precision::int8 ? 0.05 : 1e-5; }

  std::unique_ptr<Program> load(std::vector<Graph> graphs, int threads = 2) const {
    return cpu::load({std::move(graphs)}, {.precision = GetParam(), .threads = threads});
  }

  Linear random_linear(int outputs, int inputs) {
    return {weight_of(random_matrix(outputs, inputs, random_, 0.1F)), weight_of(random_matrix(1, outputs, random_))};
  }

  /// A convolution and a transformer layer, with widths that are not whole tiles.
  Graph small_encoder() {
    Graph graph;
    const Linear taps = random_linear(kWidth, 60);
    Value x = graph.add(Convolution{taps.weight, taps.bias, 3, 2}, {graph.add(real_input("x", 20))});
    x = graph.add(AddPositions{weight_of(random_matrix(100, kWidth, random_))},
                  {x, graph.add(position_input("positions", 2))});
    const WeightRef gain = weight_of(random_matrix(1, kWidth, random_));
    const Value normal = graph.add(Norm{Norm::Kind::layer, gain, gain}, {x});
    const Value hidden = graph.add(random_linear(200, kWidth), {graph.add_attention(kPlain, {normal, x, normal})});
    const Value activated = graph.add(Activate{Activation::gelu}, {hidden});
    graph.add_output(graph.add(Add{}, {x, graph.add(random_linear(kWidth, 200), {activated})}));
    return graph;
  }

  std::seed_seq seed_{1};
  std::mt19937 random_{seed_};
};

TEST_P(CpuBackendTest, FusionThreadsAndBatchNeighboursChangeNothing) {
  const Graph graph = small_encoder();
  const auto plain = load({graph}, 1);
  const auto fused = load({fuse_epilogues(graph)}, 3);
  const auto alone = plain->create_runner(0);
  const auto together = fused->create_runner(0);
  EXPECT_TRUE(rc::check([&] {
    const auto lengths = *rc::gen::container<std::vector<int>>(*rc::gen::inRange(1, 4), rc::gen::inRange(1, 200));
    std::vector<Sequence> sequences;
    sequences.reserve(lengths.size());
    for (const int length : lengths) sequences.push_back({nullptr, length});
    const Matrix features = random_matrix(std::reduce(lengths.begin(), lengths.end()), 20, random_);
    const Output batched = together->run({sequences, {{"x", features.values}}})[0];
    int input_row = 0;
    int output_row = 0;
    for (const Sequence& sequence : sequences) {
      const Output single =
          alone->run({{&sequence, 1}, {{"x", std::span(features[input_row], sequence.rows * 20UL)}}})[0];
      const int rows = (sequence.rows + 1) / 2;
      RC_ASSERT(rows_of(batched, output_row, rows).values == rows_of(single, 0, rows).values);
      input_row += sequence.rows;
      output_row += rows;
    }
  }));
}

TEST_P(CpuBackendTest, CausalAttentionMatchesThePlainOneUnderAnyChunksAndSlots) {
  Graph graph;
  const Value x = graph.add(kRows);
  graph.add_output(
      graph.add_attention({64, 0.125F, {.is_causal = true}},
                          {x, x, x, graph.add(State{"self", State::Kind::slot_cache, kWidth, 64, kSlots})}));
  const auto program = load({graph});
  const auto runner = program->create_runner(0);
  const auto context = program->create_context();
  EXPECT_TRUE(rc::check([&] {
    const Matrix input = random_matrix(*rc::gen::inRange(1, 100), kWidth, random_, 0.5F);
    std::vector<int> slots(kSlots);
    std::iota(slots.begin(), slots.end(), 0);
    std::ranges::shuffle(slots, random_);
    Matrix result{input.rows, kWidth};
    for (int first = 0, rows = 0; first < input.rows; first += rows) {
      rows = *rc::gen::inRange(1, input.rows - first + 1);
      const Sequence sequence{context.get(), rows, std::span(slots).first(first + rows)};
      const Output output =
          runner->run({{&sequence, 1}, {{"x", std::span(input[first], rows * std::size_t{kWidth})}}})[0];
      std::ranges::copy(rows_of(output, 0, rows).values, result[first]);
    }
    RC_ASSERT(relative_error(result, plain_attention(input, input, input, /*causal=*/true)) < tolerance());
  }));
}

TEST_P(CpuBackendTest, CrossAttentionReadsItsOwnCacheWholeOrDecomposed) {
  Graph encoder;
  const Value states = encoder.add(kRows);
  encoder.add(StoreCrossCache{}, {states, states, encoder.add(kCross)});
  const Graph decoder = cross_decoder();
  const auto program =
      load({encoder, decoder, decompose_cross_attention(decoder, std::vector<CrossHead>{{"cross", 1}})});

  const std::array contexts = {program->create_context(), program->create_context()};
  const std::array memories = {random_matrix(200, kWidth, random_), random_matrix(37, kWidth, random_)};
  for (int index = 0; index < 2; ++index) {
    const Sequence sequence{contexts[index].get(), memories[index].rows};
    program->create_runner(0)->run({{&sequence, 1}, {{"x", memories[index].values}}});
  }
  const std::array<Sequence, 3> sequences = {{{contexts[0].get(), 59}, {contexts[0].get(), 1}, {contexts[1].get(), 2}}};
  Matrix queries = random_matrix(62, kWidth, random_);
  const Output all_queries{queries[0], kWidth, kWidth};
  for (const int graph : {1, 2}) {
    const auto runner = program->create_runner(graph);
    const auto outputs = runner->run({sequences, {{"x", queries.values}}});
    EXPECT_LT(relative_error(rows_of(outputs[0], 0, 60),
                             plain_attention(rows_of(all_queries, 0, 60), memories[0], memories[0])),
              tolerance());
    EXPECT_LT(relative_error(rows_of(outputs[0], 60, 2),
                             plain_attention(rows_of(all_queries, 60, 2), memories[1], memories[1])),
              tolerance());
    if (graph == 1) continue;
    const auto score = [&](int key) { return testing::dot(queries[61] + 64, memories[1][key] + 64, 64) / 8; };
    EXPECT_NEAR(outputs[1].row(61)[30] - outputs[1].row(61)[4], score(30) - score(4), tolerance());
  }
}

TEST_P(CpuBackendTest, ARowThatCountsAsSeveralIsAttendedToLikeItsCopies) {
  Graph encoder;
  const Value states = encoder.add(kRows);
  const Value bias = encoder.add(real_input("log_counts", 1));
  encoder.add(StoreCrossCache{}, {states, states, encoder.add(kCross), bias});
  encoder.add_output(
      encoder.add_attention(kPlain, {.queries = states, .keys = states, .values = states, .key_bias = bias}));
  const Graph decoder = cross_decoder();
  const auto program = load({encoder, decoder});
  const auto context = program->create_context();

  constexpr int kCount = 70;
  const Matrix rows = random_matrix(kCount, kWidth, random_, 0.5F);
  Matrix copies{0, kWidth};
  std::vector<float> log_counts;
  for (int row = 0; row < kCount; ++row) {
    const int count = row % 3 == 0 ? 16 : 1;
    log_counts.push_back(std::log(static_cast<float>(count)));
    for (int copy = 0; copy < count; ++copy, ++copies.rows) {
      copies.values.insert(copies.values.end(), rows[row], rows[row] + kWidth);
    }
  }
  const Sequence sequence{context.get(), kCount};
  const std::array<Batch, 2> batches = {
      {{{&sequence, 1}, {{"x", rows.values}, {"log_counts", log_counts}}}, {{&sequence, 1}, {{"x", rows.values}}}}};
  for (const int graph : {0, 1}) {
    const auto runner = program->create_runner(graph);
    const Matrix result = rows_of(runner->run(batches.at(graph))[0], 0, kCount);
    EXPECT_LT(relative_error(result, plain_attention(rows, copies, copies)), tolerance());
  }
}

TEST_P(CpuBackendTest, ScatterRowsReplacesTheRowsThatItIsGiven) {
  Graph graph;
  graph.add_output(graph.add(ScatterRows{}, {graph.add(kRows), graph.add(list_input("rows", Element::index)),
                                             graph.add(list_input("replacements", Element::real, kWidth))}));
  const Matrix rows = random_matrix(9, kWidth, random_);
  const Matrix replacements = random_matrix(2, kWidth, random_);
  const std::array<Sequence, 2> sequences = {{{.rows = 5}, {.rows = 4}}};
  std::vector<float> expected = rows.values;
  std::ranges::copy(replacements.values, expected.begin() + 3 * kWidth);
  const std::vector replaced = {3, 4};
  const Batch batch{sequences, {{"x", rows.values}, {"rows", replaced}, {"replacements", replacements.values}}};
  EXPECT_EQ(rows_of(load({graph})->create_runner(0)->run(batch)[0], 0, 9).values, expected);
}

TEST_P(CpuBackendTest, RefusesToAttendToACrossCacheThatIsEmpty) {
  const auto program = load({cross_decoder()});
  const auto context = program->create_context();
  const Sequence sequence{context.get(), 1};
  EXPECT_THROW(program->create_runner(0)->run({{&sequence, 1}, {{"x", Matrix{1, kWidth}.values}}}), std::logic_error);
}

TEST_P(CpuBackendTest, TheBestLogitsAreThoseOfALinear) {
  constexpr int kTokens = 20001;
  const WeightRef weight = weight_of(random_matrix(kTokens, kWidth, random_));
  Graph graph;
  const Value x = graph.add(kRows);
  graph.add_output(graph.add(Logits{weight}, {x}));
  graph.add_output(graph.add(Linear{weight}, {x}));
  const auto program = load({graph});
  const auto runner = program->create_runner(0);
  for (int rows = 1; rows < 9; ++rows) {
    const Sequence sequence{nullptr, rows};
    const auto outputs = runner->run({{&sequence, 1}, {{"x", random_matrix(rows, kWidth, random_).values}}});
    for (int row = 0; row < rows; ++row) {
      for (const Output& output : outputs) std::ranges::sort(output.row(row), std::greater());
      EXPECT_TRUE(std::ranges::equal(outputs[0].row(row).first(5), outputs[1].row(row).first(5)))
          << row << " of " << rows;
    }
  }
}

TEST_P(CpuBackendTest, RefusesAPositionPastTheTable) {
  const auto program = load({small_encoder()});
  const Sequence sequence{nullptr, 201};
  EXPECT_THROW(program->create_runner(0)->run({{&sequence, 1}, {{"x", Matrix{201, 20}.values}}}), std::out_of_range);
}

INSTANTIATE_TEST_SUITE_P(BothPrecisions, CpuBackendTest, ::testing::Values(Precision::int8, Precision::f32));

}  // namespace
}  // namespace hearth::cpu
