// The CPU computes what the plain interpreter does, for seeded random graphs and batches.

#include <gtest/gtest.h>

#include "backends/cpu/cpu_backend.h"
#include "base/precision_name.h"
#include "support/random_scenario.h"

namespace hearth::cpu {
namespace {

constexpr unsigned kScenarios = 150;

double tolerance(const graph::Module& module, Precision precision) {
  if (precision != Precision::f32) return 0.1;
  const auto holds_int8 = [](const graph::State& state) {
    return state.kind == graph::State::Kind::paged_cache && !state.is_exact;
  };
  return std::ranges::any_of(graph::states_of(module), holds_int8) ? 0.03 : 1e-4;
}

void expect_cpu_matches_interpreter(const testing::Scenario& scenario) {
  const std::vector<testing::Result> expected = interpret(scenario);
  for (const Precision precision : {Precision::f32, Precision::int8}) {
    for (const int threads : {1, 3}) {
      SCOPED_TRACE(std::format("{} on {} threads", precision_name(precision), threads));
      testing::WorstError worst;
      ASSERT_NO_THROW(
          worst = worst_error(play(scenario, *load(scenario.module, {.precision = precision, .threads = threads})),
                              expected))
          << scenario.description();
      ASSERT_LT(worst.error, tolerance(scenario.module, precision)) << worst.where << '\n' << scenario.description();
    }
  }
}

TEST(RandomGraphs, RunOnTheCpuAsInTheInterpreter) {
  std::set<std::string_view> operations;
  for (unsigned seed = 0; seed < kScenarios; ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    const testing::Scenario scenario = testing::random_scenario(seed);
    expect_cpu_matches_interpreter(scenario);
    operations.merge(testing::operations_in(scenario.module));
  }
  EXPECT_EQ(operations.size(), std::variant_size_v<graph::Operation>);
}

TEST(RandomGraphs, GiveTheSameBitsOnAnyNumberOfThreads) {
  for (unsigned seed = 0; seed < kScenarios; seed += 3) {
    const testing::Scenario scenario = testing::random_scenario(seed);
    const auto alone = play(scenario, *load(scenario.module, {.threads = 1}));
    for (const int threads : {2, 16}) {
      const auto worst = worst_error(play(scenario, *load(scenario.module, {.threads = threads})), alone);
      ASSERT_EQ(worst.error, 0) << "seed " << seed << ", " << threads << " threads: " << worst.where;
    }
  }
}

class NamedGraphs : public ::testing::Test {
 protected:
  static constexpr int kColumns = 128;

  graph::Value project(graph::Graph& graph, graph::Value x, int outputs) {
    return graph.add(graph::Linear{weight_of(dice_.matrix(outputs, kColumns, 0.1F))}, {x});
  }

  graph::Graph lstms(int count) {
    graph::Graph graph;
    graph::Value x = graph.add(graph::real_input("x", kColumns));
    for (int layer = 0; layer < count; ++layer) {
      x = graph.add(
          graph::Lstm{weight_of(dice_.matrix(4 * kColumns, kColumns, 0.1F))},
          {project(graph, x, 4 * kColumns), graph.add(graph::State{.name = std::to_string(layer), .width = kColumns})});
    }
    graph.add_output(x);
    return graph;
  }

  /// Runs these graphs of the module in turn, on one context.
  void check(graph::Module module, const std::vector<int>& graphs) {
    testing::Scenario scenario{std::move(module)};
    for (const int graph : graphs) {
      scenario.runs.push_back({graph, {{.context = 0, .rows = 9}}});
      bind_random_inputs(scenario.module.graphs[graph], scenario.runs.back(), dice_);
    }
    expect_cpu_matches_interpreter(scenario);
  }

  testing::Dice dice_{1};
};

TEST_F(NamedGraphs, CrossAttentionWithOutliers) {
  const graph::State cache{"cross", graph::State::Kind::cross_cache, kColumns, 64, 50};
  graph::Graph encoder;
  const graph::Value x = encoder.add(graph::real_input("x", kColumns));
  encoder.add(graph::StoreCrossCache{},
              {project(encoder, x, kColumns), project(encoder, x, kColumns), encoder.add(cache)});
  graph::Graph decoder;
  const graph::Value queries = project(decoder, decoder.add(graph::real_input("x", kColumns)), kColumns);
  const graph::Value attended = decoder.add_attention({64, 0.125F}, {.queries = queries, .cache = decoder.add(cache)});
  decoder.add_output(project(decoder, attended, kColumns));
  check({.graphs = {encoder, decoder}, .has_outliers = true}, {0, 1});
}

TEST_F(NamedGraphs, LstmWithOutliers) { check({.graphs = {lstms(1)}, .has_outliers = true}, {0, 0}); }

TEST_F(NamedGraphs, TwoLstmsInOneGraph) { check({.graphs = {lstms(2)}}, {0, 0}); }

}  // namespace
}  // namespace hearth::cpu
