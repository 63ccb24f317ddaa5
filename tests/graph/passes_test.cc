#include "graph/passes.h"

#include <gtest/gtest.h>

#include "support/weights.h"

namespace hearth::graph {
namespace {

template <typename Kind>
std::ptrdiff_t count(const Graph& graph) {
  return std::ranges::count_if(graph.nodes(), [](const Node& node) { return node.is<Kind>(); });
}

const Linear kSquare{testing::weight_of({128, 128})};

TEST(Graph, RefusesInputsOfTheWrongShape) {
  Graph graph;
  const Value narrow = graph.add(Features{}, {}, 64);
  const Value wide = graph.add(Features{}, {}, 128);
  EXPECT_THROW(graph.add(kSquare, {narrow}), std::invalid_argument);
  EXPECT_THROW(graph.add(Add{}, {narrow, wide}), std::invalid_argument);
  EXPECT_THROW(graph.add(Attention{}, {wide, wide}), std::invalid_argument);
  EXPECT_THROW(graph.add(Columns{128}, {wide}, 64), std::invalid_argument);
}

TEST(FuseLinearEpilogues, TakesAnActivationAndThenAResidual) {
  Graph graph;
  const Value x = graph.add(Features{}, {}, 128);
  graph.add_output(graph.add(Add{}, {x, graph.add(Activate{Activation::gelu}, {graph.add(kSquare, {x})})}));
  const Graph fused = fuse_linear_epilogues(graph);
  ASSERT_EQ(fused.size(), 2);
  EXPECT_EQ(std::get<Linear>(fused[1].operation).activation, Activation::gelu);
  EXPECT_EQ(fused[1].inputs, std::vector<Value>({0, 0}));
  EXPECT_EQ(fused.outputs()[0], 1);
}

TEST(FuseLinearEpilogues, LeavesAnActivationThatFollowsTheAddition) {
  Graph graph;
  const Value x = graph.add(Features{}, {}, 128);
  graph.add_output(graph.add(Activate{Activation::gelu}, {graph.add(Add{}, {graph.add(kSquare, {x}), x})}));
  const Graph fused = fuse_linear_epilogues(graph);
  EXPECT_EQ(count<Add>(fused), 0);
  EXPECT_EQ(count<Activate>(fused), 1);
}

TEST(FuseLinearEpilogues, LeavesAValueThatSomethingElseReads) {
  Graph graph;
  const Value product = graph.add(kSquare, {graph.add(Features{}, {}, 128)});
  graph.add_output(graph.add(Activate{Activation::gelu}, {product}));
  graph.add_output(product);
  EXPECT_EQ(fuse_linear_epilogues(graph).size(), graph.size());
}

TEST(DecomposeCrossAttention, ExposesOnlyTheNamedHeads) {
  Graph graph;
  Value x = graph.add(Features{}, {}, 128);
  for (int layer = 0; layer < 3; ++layer)
    x = graph.add(CrossAttention{layer}, {graph.add(CausalAttention{layer}, {x, x, x})});
  graph.add_output(x);
  const Graph decomposed = decompose_cross_attention(graph, std::vector<HeadIndex>{{2, 1}, {0, 0}, {2, 0}}, 100);
  EXPECT_EQ(count<CrossAttention>(decomposed), 1);
  EXPECT_EQ(count<CrossScores>(decomposed), 2);
  EXPECT_EQ(count<CausalAttention>(decomposed), 3);
  ASSERT_EQ(decomposed.outputs().size(), 4);
  const Node& first = decomposed[decomposed.outputs()[1]];
  EXPECT_EQ(std::get<Columns>(first.operation).first, 128);
  EXPECT_EQ(std::get<CrossScores>(decomposed[first.inputs[0]].operation).layer, 2);
  EXPECT_THROW(decompose_cross_attention(graph, std::vector<HeadIndex>{{3, 0}}, 100), std::invalid_argument);
}

}  // namespace
}  // namespace hearth::graph
