#include "graph/static_shapes.h"

#include <gtest/gtest.h>

#include <set>

#include "graph/passes.h"

namespace hearth::graph {
namespace {

const State kWhisperCross{"cross", State::Kind::cross_cache, 64, 64, 1500};

/// Shapes alone matter here, so nothing reads it.
WeightRef unread_weight(int rows, int columns) { return std::make_shared<Weight>("weight", rows, columns); }

Value halve_rows(Graph& graph, Value x) {
  return graph.add(Convolution{.weight = unread_weight(64, 3 * 64), .kernel = 3, .stride = 2}, {x});
}

Graph one_decoder_layer(const Mask& mask = {.is_causal = true}) {
  Graph graph;
  const Value x = graph.add(real_input("x", 64));
  const Value slots = graph.add(State{"self", State::Kind::slot_cache, 64, 64, 3812});
  const Value attended = graph.add_attention({64, 1, mask}, {x, x, x, slots});
  graph.add_output(graph.add_attention({64}, {.queries = attended, .cache = graph.add(kWhisperCross)}));
  return graph;
}

/// The sizes that runs of up to `max` rows are padded to.
std::set<int> row_buckets(const Graph& graph, int max) {
  const StaticShapes shapes(graph);
  std::set<int> sizes;
  for (int rows = 1; rows <= max; ++rows) {
    const int padded = shapes.padded({rows}).rows;
    EXPECT_GE(padded, rows);
    sizes.insert(padded);
  }
  return sizes;
}

TEST(StaticShapes, GiveAnEncoderAFewLengthsUpToItsCrossCachesCapacity) {
  Graph graph;
  const Value x = halve_rows(graph, graph.add(real_input("x", 64)));
  graph.add(StoreCrossCache{}, {x, x, graph.add(kWhisperCross)});
  EXPECT_EQ(row_buckets(graph, 3000), (std::set{512, 1024, 3000}));
}

TEST(StaticShapes, EndAtTheReachOfRelativePositions) {
  Graph graph;
  const Value x = halve_rows(graph, halve_rows(graph, halve_rows(graph, graph.add(real_input("x", 64)))));
  graph.add_attention({.head_size = 64, .relative = {unread_weight(64, 2 * 383 + 1)}}, {x, x, x});
  EXPECT_EQ(row_buckets(graph, 3072), (std::set{512, 1024, 3072}));
}

TEST(StaticShapes, EndAtAPositionTableUnlessPositionsRepeat) {
  Graph graph;
  const Value x = halve_rows(graph, graph.add(real_input("x", 64)));
  graph.add(AddPositions{unread_weight(100, 64)}, {x, graph.add(position_input("positions", 2))});
  EXPECT_EQ(row_buckets(graph, 200), (std::set{128, 200}));
  EXPECT_EQ(StaticShapes(graph).padded({201}).rows, 400);
}

TEST(StaticShapes, DoubleWithoutALimitAndLeaveNoRowsOverInAMerge) {
  Graph graph;
  graph.add(MergeRows{3}, {graph.add(real_input("x", 64))});
  EXPECT_EQ(row_buckets(graph, 1000), (std::set{192, 384, 768, 1536}));
}

TEST(StaticShapes, GiveADecoderAStepAStepOfBeamsAndAPrefill) {
  const StaticShapes shapes(one_decoder_layer());
  EXPECT_EQ(row_buckets(one_decoder_layer(), shapes.max_rows()), (std::set{1, 8, 32}));
  EXPECT_EQ(shapes.padded({1, 256, 4}), (Extents{1, 256, 128}));
  EXPECT_EQ(shapes.padded({16, 1500, 513}), (Extents{32, 1500, 3812}));
}

TEST(StaticShapes, CutAnAlignerAsADecoderButNoGraphWhoseRowsSeeLaterOnes) {
  const Graph aligner = decompose_cross_attention(one_decoder_layer(), std::vector<CrossHead>{{"cross", 0}});
  EXPECT_FALSE(needs_whole_sequences(aligner));
  EXPECT_TRUE(needs_whole_sequences(one_decoder_layer({.is_causal = false})));
}

}  // namespace
}  // namespace hearth::graph
