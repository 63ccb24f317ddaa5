#include "graph/program.h"

#include "base/fail.h"

namespace hearth::graph {

std::vector<State> states_of(const Module& module) {
  std::vector<State> states;
  for (const Graph& graph : module.graphs) {
    for (const Node& node : graph.nodes()) {
      const auto* state = std::get_if<State>(&node.operation);
      if (state == nullptr) continue;
      const auto known = std::ranges::find(states, state->name, &State::name);
      if (known == states.end()) {
        states.push_back(*state);
      } else if (*known != *state) {
        fail<std::invalid_argument>("graph: two different states are called '{}'", state->name);
      }
    }
  }
  return states;
}

}  // namespace hearth::graph
