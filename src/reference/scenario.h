#pragma once

#include <map>
#include <string>

#include "graph/program.h"
#include "reference/matrix.h"

namespace hearth::reference {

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
    /// For messages. It may be empty.
    std::string name;

    int rows_of(const graph::Graph& of, graph::Value value) const;
  };

  graph::Module module;
  std::vector<Run> runs;

  std::string description() const;
};

/// One output of one run.
struct Result {
  std::string name;
  Matrix values;
  bool is_cross_scores = false;
};

/// Keeps the runners and contexts of a scenario on one program. Both must outlive it.
class Player {
 public:
  Player(const Scenario& scenario, const graph::Program& program) : scenario_(scenario), program_(program) {}

  /// Makes all runs in order, with exact logits.
  std::vector<Result> play();
  /// Makes one run, on the states that the earlier ones have left.
  std::span<const graph::Output> run(const Scenario::Run& run, bool exact_logits);

 private:
  const Scenario& scenario_;
  const graph::Program& program_;
  std::map<int, std::unique_ptr<graph::Context>> contexts_;
  std::map<int, std::unique_ptr<graph::Runner>> runners_;
};

inline std::vector<Result> play(const Scenario& scenario, const graph::Program& program) {
  return Player(scenario, program).play();
}

/// What the interpreter gives.
std::vector<Result> interpret(const Scenario& scenario);

}  // namespace hearth::reference
