#include "reference/scenario.h"

#include <format>

#include "graph/describe.h"
#include "reference/interpreter.h"

namespace hearth::reference {

int Scenario::Run::rows_of(const graph::Graph& of, graph::Value value) const {
  const graph::Shape& shape = of[value].shape;
  int rows = 0;
  if (shape.list == graph::kNone) {
    for (const Sequence& sequence : sequences) rows += (sequence.rows - 1) / shape.stride + 1;
    return rows;
  }
  const auto& list = of[shape.list].as<graph::Input>();
  if (indices.contains(list.name)) return static_cast<int>(indices.at(list.name).size());
  return reals.contains(list.name) ? static_cast<int>(reals.at(list.name).size()) / list.width : 0;
}

std::string Scenario::description() const {
  std::string text = std::format("has_outliers: {}\n", module.has_outliers);
  for (const graph::Graph& graph : module.graphs) text += graph::describe(graph);
  for (const Run& run : runs) {
    text += std::format("a run of graph {}:", run.graph);
    for (const Sequence& each : run.sequences)
      text += std::format(" {} rows after {} in context {};", each.rows, each.past, each.context);
    text += '\n';
  }
  return text;
}

std::vector<Result> Player::play() {
  std::vector<Result> results;
  for (const Scenario::Run& each : scenario_.runs) {
    const std::span<const graph::Output> outputs = run(each, /*exact_logits=*/true);
    const graph::Graph& graph = scenario_.module.graphs[each.graph];
    for (std::size_t index = 0; index < graph.outputs().size(); ++index) {
      const graph::Value value = graph.outputs()[index];
      results.push_back({each.name.empty() ? std::format("%{} of graph {} in run {}", value, each.graph,
                                                         &each - scenario_.runs.data())
                                           : each.name,
                         tabulate(each.rows_of(graph, value), graph[value].shape.width,
                                  [&](int row, int column) { return outputs[index].row(row)[column]; }),
                         graph[value].is<graph::CrossScores>()});
    }
  }
  return results;
}

std::span<const graph::Output> Player::run(const Scenario::Run& run, bool exact_logits) {
  std::vector<graph::Sequence> sequences;
  for (const auto& [context, rows, slots, past, pages] : run.sequences) {
    if (context >= 0 && !contexts_[context]) contexts_[context] = program_.create_context();
    sequences.push_back({contexts_[context].get(), rows, slots, past, pages});
  }
  for (const auto& [context, from, to] : run.page_copies) contexts_.at(context)->copy_page(from, to);
  graph::Batch batch{.sequences = sequences, .exact_logits = exact_logits};
  for (const auto& [name, values] : run.reals) batch.inputs.push_back({name, std::span<const float>(values)});
  for (const auto& [name, values] : run.indices) batch.inputs.push_back({name, std::span<const int>(values)});
  if (!runners_[run.graph]) runners_[run.graph] = program_.create_runner(run.graph);
  return runners_[run.graph]->run(batch);
}

std::vector<Result> interpret(const Scenario& scenario) { return play(scenario, *interpreter_of(scenario.module)); }

}  // namespace hearth::reference
