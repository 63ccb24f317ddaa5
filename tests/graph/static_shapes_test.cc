#include "graph/static_shapes.h"

#include <gtest/gtest.h>

#include "graph/passes.h"
#include "hearth/error.h"

namespace hearth::graph {
namespace {

constexpr ContextShape kWhisperContext{.layers = 1, .heads = 1, .memory_rows = 1500, .cache_slots = 3812};

Graph one_decoder_layer() {
  Graph graph;
  const Value x = graph.add(Features{}, {}, 64);
  graph.add_output(graph.add(CrossAttention{}, {graph.add(CausalAttention{}, {x, x, x})}));
  return graph;
}

TEST(MakeStaticShapes, GivesAnEncoderAFewLengthsUpToTheWholeWindow) {
  Graph graph;
  const Value x = graph.add(Unfold{2}, {graph.add(Features{}, {}, 64)});
  graph.add(Remember{}, {x, x});
  EXPECT_EQ(make_static_shapes(graph, kWhisperContext), (std::vector<Extents>{{512, 256}, {1024, 512}, {3000, 1500}}));
}

TEST(MakeStaticShapes, PutsACommandsStepFirstAndHoldsTheWidestSearch) {
  const std::vector<Extents> shapes = make_static_shapes(one_decoder_layer(), kWhisperContext);
  EXPECT_EQ(shapes.front(), (Extents{1, 256, 128}));
  EXPECT_TRUE(shapes.back().holds({16, 1500, 3812}));
}

TEST(MakeStaticShapes, TakesFusedAndDecomposedCrossAttentionAlike) {
  const Graph decomposed = decompose_cross_attention(one_decoder_layer(), std::vector<HeadIndex>{{0, 0}}, 1500);
  EXPECT_EQ(make_static_shapes(decomposed, kWhisperContext), make_static_shapes(one_decoder_layer(), kWhisperContext));
}

TEST(MakeStaticShapes, RefusesAGraphWithPages) {
  Graph graph;
  const Value x = graph.add(Features{}, {}, 64);
  graph.add(PagedAttention{}, {x, x, x});
  EXPECT_THROW(make_static_shapes(graph, kWhisperContext), Error);
}

}  // namespace
}  // namespace hearth::graph
