#pragma once

#include <format>
#include <map>

#include "graph/describe.h"
#include "support/interpreter.h"

namespace hearth::testing {

/// A module and some runs of it, which can be played on any back end.
struct Scenario {
  struct Sequence {
    /// Its place among the scenario's contexts, or -1 for none.
    int context = -1;
    int rows = 0;
    std::vector<int> slots;
    int past = 0;
    std::vector<int> pages;
  };
  struct PageCopy {
    int context;
    int from;
    int to;
  };
  struct Run {
    int graph = 0;
    std::vector<Sequence> sequences;
    std::map<std::string, std::vector<float>> reals;
    std::map<std::string, std::vector<int>> indices;
    /// Made before the run.
    std::vector<PageCopy> page_copies;

    int rows_of(const graph::Graph& of, graph::Value value) const {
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
  };

  graph::Module module;
  std::vector<Run> runs;

  std::string description() const {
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
};

/// One output of one run.
struct Result {
  std::string name;
  Matrix values;
  bool is_cross_scores = false;
};

inline std::vector<Result> play(const Scenario& scenario, const graph::Program& program) {
  std::map<int, std::unique_ptr<graph::Context>> contexts;
  std::map<int, std::unique_ptr<graph::Runner>> runners;
  std::vector<Result> results;
  for (const Scenario::Run& run : scenario.runs) {
    std::vector<graph::Sequence> sequences;
    for (const auto& [context, rows, slots, past, pages] : run.sequences) {
      if (context >= 0 && !contexts[context]) contexts[context] = program.create_context();
      sequences.push_back({contexts[context].get(), rows, slots, past, pages});
    }
    for (const auto& [context, from, to] : run.page_copies) contexts.at(context)->copy_page(from, to);
    graph::Batch batch{.sequences = sequences, .exact_logits = true};
    for (const auto& [name, values] : run.reals) batch.inputs.push_back({name, std::span<const float>(values)});
    for (const auto& [name, values] : run.indices) batch.inputs.push_back({name, std::span<const int>(values)});

    if (!runners[run.graph]) runners[run.graph] = program.create_runner(run.graph);
    const std::span<const graph::Output> outputs = runners[run.graph]->run(batch);
    const graph::Graph& graph = scenario.module.graphs[run.graph];
    for (std::size_t index = 0; index < graph.outputs().size(); ++index) {
      const graph::Value value = graph.outputs()[index];
      results.push_back({std::format("%{} of graph {} in run {}", value, run.graph, &run - scenario.runs.data()),
                         tabulate(run.rows_of(graph, value), graph[value].shape.width,
                                  [&](int row, int column) { return outputs[index].row(row)[column]; }),
                         graph[value].is<graph::CrossScores>()});
    }
  }
  return results;
}

/// The RMS of the difference over that of the interpreter's values. It is infinite for a value that is not a number.
inline double error_of(const Result& found, const Result& expected) {
  // Keeps a few values that happen to lie near 0 from magnifying the error.
  constexpr double kMinSize = 0.1;
  double error = 0;
  double size = 0;
  int count = 0;
  for (int row = 0; row < expected.values.rows; ++row) {
    const float* actual = found.values[row];
    const float* right = expected.values[row];
    int columns = expected.values.columns;
    double shift = 0;
    if (expected.is_cross_scores) {
      columns = static_cast<int>(std::find_if(right, right + columns, [](float x) { return std::isnan(x); }) - right);
      for (int at = 0; at < columns; ++at) shift += static_cast<double>(actual[at] - right[at]) / columns;
    }
    for (int at = 0; at < columns; ++at, ++count) {
      error += std::pow(actual[at] - shift - right[at], 2);
      size += std::pow(right[at], 2);
    }
  }
  if (count == 0) return 0;
  return std::isfinite(error + size) ? std::sqrt(error / std::max(size, count * kMinSize * kMinSize)) : HUGE_VAL;
}

struct WorstError {
  double error = 0;
  std::string where;
};

inline WorstError worst_error(const std::vector<Result>& found, const std::vector<Result>& expected) {
  WorstError worst;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const double error = error_of(found.at(index), expected[index]);
    if (error > worst.error) worst = {error, expected[index].name};
  }
  return worst;
}

inline std::vector<Result> interpret(const Scenario& scenario) { return play(scenario, Interpreter(scenario.module)); }

}  // namespace hearth::testing
