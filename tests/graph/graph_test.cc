#include <gmock/gmock.h>

#include "graph/bound_inputs.h"
#include "graph/program.h"
#include "support/weights.h"

namespace hearth::graph {
namespace {

using ::testing::ElementsAre;

template <typename Kind = std::invalid_argument>
auto fails_with(const char* cause) {
  return ::testing::ThrowsMessage<Kind>(::testing::HasSubstr(cause));
}

TEST(Graph, RefusesInputsOfTheWrongShape) {
  Graph graph;
  const Value narrow = graph.add(real_input("narrow", 64));
  const Value wide = graph.add(real_input("wide", 128));
  const Value tokens = graph.add(index_input("tokens"));
  EXPECT_THAT([&] { graph.add(Linear{testing::weight_of({128, 128})}, {narrow}); }, fails_with("has 128 columns"));
  EXPECT_THAT([&] { graph.add(Add{}, {narrow, wide}); }, fails_with("one shape"));
  EXPECT_THAT([&] { graph.add_attention({64}, {wide, wide}); }, fails_with("missing"));
  EXPECT_THAT([&] { graph.add_attention({64}, {narrow, wide, wide}); }, fails_with("whole group"));
  EXPECT_THAT([&] { graph.add(Columns{128, 64}, {wide}); }, fails_with("within the input"));
  EXPECT_THAT([&] { graph.add(Activate{}, {tokens}); }, fails_with("rows of reals"));
  EXPECT_THAT([&] { graph.add(real_input("wide", 1)); }, fails_with("already has an input"));
}

TEST(Graph, GivesEachStateToOneNode) {
  Graph graph;
  const Lstm lstm{testing::weight_of({32, 8})};
  const Value gates = graph.add(real_input("gates", 32));
  graph.add(lstm, {gates, graph.add(State{.name = "cell", .width = 8})});
  EXPECT_THAT([&] { graph.add(lstm, {gates, graph.add(State{.name = "cell", .width = 8})}); },
              fails_with("already updates"));
  graph.add(State{.name = "cell", .width = 9});
  EXPECT_THAT([&] { states_of({{graph}}); }, fails_with("two different states"));
}

class BoundInputsTest : public ::testing::Test {
 protected:
  BoundInputsTest() {
    graph_.add(GatherRows{}, {graph_.add(Embed{testing::weight_of({10, 4})}, {tokens_}), selected_});
  }
  void bind(std::vector<Binding> inputs) { BoundInputs(graph_).bind({sequences_, std::move(inputs)}); }

  Graph graph_;
  Value tokens_ = graph_.add(index_input("tokens"));
  Value positions_ = graph_.add(position_input("positions"));
  Value selected_ = graph_.add(list_input("selected", Element::index));
  std::vector<Sequence> sequences_ = {{.rows = 2}, {.rows = 1, .past = 7}};
  std::vector<int> three_ = {4, 5, 6};
};

TEST_F(BoundInputsTest, FillsInPositionsAndEmptyLists) {
  BoundInputs inputs(graph_);
  inputs.bind({sequences_, {{"tokens", three_}}});
  EXPECT_THAT(inputs.indices(positions_), ElementsAre(0, 1, 7));
  EXPECT_EQ(inputs.rows(graph_[selected_].shape), 0);
}

TEST_F(BoundInputsTest, NamesWhatIsWrong) {
  EXPECT_THAT([&] { bind({}); }, fails_with("tokens is not bound"));
  EXPECT_THAT([&] { bind({{"tokens", three_}, {"typo", three_}}); }, fails_with("no input called typo"));
  EXPECT_THAT([&] { bind({{"tokens", std::vector{1, 2}}}); }, fails_with("length of 2, but there are 3"));
  EXPECT_THAT([&] { bind({{"tokens", std::vector{1.F, 2.F, 3.F}}}); }, fails_with("must be indices"));
  EXPECT_THAT([&] { bind({{"tokens", std::vector{1, 10, 3}}}); }, fails_with<std::out_of_range>("no token 10"));
  EXPECT_THAT([&] { bind({{"tokens", three_}, {"selected", std::vector{3}}}); },
              fails_with<std::out_of_range>("no row 3"));
}

}  // namespace
}  // namespace hearth::graph
