#include "graph/passes.h"

#include <gtest/gtest.h>

#include "graph/program.h"
#include "support/weights.h"

namespace hearth::graph {
namespace {

template <typename Kind>
std::ptrdiff_t count(const Graph& graph) {
  return std::ranges::count_if(graph.nodes(), [](const Node& node) { return node.is<Kind>(); });
}

const Linear kSquare{testing::weight_of({128, 128})};

TEST(FuseEpilogues, TakesAnActivationAndThenAResidual) {
  Graph graph;
  const Value x = graph.add(real_input("x", 128));
  graph.add_output(graph.add(Add{}, {x, graph.add(Activate{Activation::gelu}, {graph.add(kSquare, {x})})}));
  const Graph fused = fuse_epilogues(graph);
  ASSERT_EQ(fused.size(), 2);
  EXPECT_EQ(std::get<Linear>(fused[1].operation).activation, Activation::gelu);
  EXPECT_EQ(fused[1].inputs, std::vector<Value>({0, 0}));
  EXPECT_EQ(fused.outputs()[0], 1);
}

TEST(FuseEpilogues, LeavesAnActivationThatFollowsTheAddition) {
  Graph graph;
  const Value x = graph.add(real_input("x", 128));
  graph.add_output(graph.add(Activate{Activation::gelu}, {graph.add(Add{}, {graph.add(kSquare, {x}), x})}));
  const Graph fused = fuse_epilogues(graph);
  EXPECT_EQ(count<Add>(fused), 0);
  EXPECT_EQ(count<Activate>(fused), 1);
}

TEST(FuseEpilogues, LeavesAValueThatSomethingElseReads) {
  Graph graph;
  const Value product = graph.add(kSquare, {graph.add(real_input("x", 128))});
  graph.add_output(graph.add(Activate{Activation::gelu}, {product}));
  graph.add_output(product);
  EXPECT_EQ(fuse_epilogues(graph).size(), graph.size());
}

TEST(FuseEpilogues, GivesAConvolutionItsActivationButNoResidual) {
  Graph graph;
  const Value x = graph.add(real_input("x", 128));
  graph.add_output(
      graph.add(Add{}, {x, graph.add(Activate{Activation::silu}, {graph.add(Convolution{kSquare.weight}, {x})})}));
  const Graph fused = fuse_epilogues(graph);
  ASSERT_EQ(fused.size(), 3);
  EXPECT_EQ(fused[1].as<Convolution>().activation, Activation::silu);
  EXPECT_TRUE(fused[2].is<Add>());
}

TEST(SdpaToPagedAttention, GivesEachCausalLayerACacheOfItsOwn) {
  Graph graph;
  Value x = graph.add(real_input("x", 128));
  for (const bool is_causal : {true, false, true}) x = graph.add_attention({32, 1, {is_causal}}, {x, x, x});
  const std::vector<State> states = states_of({{sdpa_to_paged_attention(graph, 7, true)}});
  ASSERT_EQ(states.size(), 2);
  EXPECT_EQ(states[1], (State{"pages.1", State::Kind::paged_cache, 128, 32, 7, true}));
}

TEST(DecomposeCrossAttention, ExposesOnlyTheNamedHeads) {
  Graph graph;
  Value x = graph.add(real_input("x", 128));
  for (const char* name : {"a", "b", "c"})
    x = graph.add_attention({64, 0.5F},
                            {.queries = x, .cache = graph.add(State{name, State::Kind::cross_cache, 128, 64, 100})});
  graph.add_output(x);
  const Graph decomposed = decompose_cross_attention(graph, std::vector<CrossHead>{{"c", 1}, {"a", 0}, {"c", 0}});
  EXPECT_EQ(count<CrossScores>(decomposed), 3);
  ASSERT_EQ(decomposed.outputs().size(), 4);
  const Node& first = decomposed[decomposed.outputs()[1]];
  EXPECT_EQ(first.as<CrossScores>().head, 1);
  EXPECT_EQ(first.as<CrossScores>().scale, 0.5F);
  EXPECT_EQ(decomposed[first.inputs[1]].as<State>().name, "c");
  EXPECT_THROW(decompose_cross_attention(graph, std::vector<CrossHead>{{"d", 0}}), std::invalid_argument);
}

}  // namespace
}  // namespace hearth::graph
