#include "graph/describe.h"

#include <gtest/gtest.h>

namespace hearth::graph {
namespace {

TEST(Describe, GivesEveryAttributeInputAndOutput) {
  Graph graph;
  const Value x = graph.add(real_input("x", 8));
  const Value y = graph.add(Linear{std::make_shared<Weight>("w", 4, 8), nullptr, Activation::relu}, {x});
  graph.add_output(graph.add_attention({4, 0.5F, {.is_causal = true, .window = 7}}, {x, y, y}));
  EXPECT_EQ(describe(graph),
            "%0 = Input{x, 0, 8, 1, false, 0}\n"
            "%1 = Linear{w[4x8], null, 2} %0\n"
            "%2 = Attention{4, 0.5, {true, 7, 0}, {null, null}} %0 %1 %1 - - -\n"
            "outputs: %2\n");
}

}  // namespace
}  // namespace hearth::graph
