#pragma once

#include <string>

#include "graph/graph.h"

namespace hearth::graph {

/// A line for each node, with its inputs and all of its operation's attributes in the order of their declaration, and
/// then the outputs. Graphs with the same text differ at most in the values of their weights.
std::string describe(const Graph& graph);

}  // namespace hearth::graph
