#pragma once

#include <numeric>
#include <set>
#include <utility>

#include "graph/passes.h"
#include "reference/comparison.h"
#include "support/random_graph.h"

namespace hearth::testing {

using reference::Result;
using reference::Scenario;
using reference::WorstError;

/// Binds every input of the run's graph, but for some of those that have a default.
inline void bind_random_inputs(const graph::Graph& graph, Scenario::Run& run, Dice& dice) {
  for (graph::Value value = 0; value < graph.size(); ++value) {
    const auto* input = std::get_if<graph::Input>(&graph[value].operation);
    const auto reader = std::ranges::find_if(
        graph.nodes(), [&](const graph::Node& node) { return std::ranges::count(node.inputs, value) > 0; });
    // Replacements are bound together with their rows.
    const bool is_scattered = reader != graph.nodes().end() && reader->is<graph::ScatterRows>();
    if (input == nullptr || (is_scattered && reader->inputs[2] == value)) continue;
    if (input->if_unbound != graph::Input::Default::required && dice.one_in(input->is_list ? 6 : 3)) continue;

    const int rows = input->is_list ? dice.between(1, 9) : run.rows_of(graph, value);
    if (input->element == graph::Element::real) {
      run.reals[input->name] = dice.matrix(rows, input->width).values;
      continue;
    }
    std::vector<int>& indices = run.indices[input->name];
    if (is_scattered) {
      indices = graph::in_order(run.rows_of(graph, reader->inputs[0]));
      dice.shuffle(indices);
      indices.resize(std::min<std::size_t>(rows, indices.size()));
      const auto& replacements = graph[reader->inputs[2]].as<graph::Input>();
      run.reals[replacements.name] = dice.matrix(static_cast<int>(indices.size()), replacements.width).values;
    } else if (reader->is<graph::Attention>()) {
      for (int type = dice.between(0, 1); std::ssize(indices) < rows; type = 1 - type)
        indices.insert(indices.end(), dice.between(1, 20), type);
      indices.resize(rows);
    } else {
      int limit = kMaxRandomPositions;
      if (reader->is<graph::Embed>()) limit = reader->as<graph::Embed>().table->rows;
      if (reader->is<graph::AddPositions>()) limit = reader->as<graph::AddPositions>().table->rows;
      if (reader->is<graph::GatherRows>()) limit = run.rows_of(graph, reader->inputs[0]);
      for (int row = 0; row < rows; ++row) indices.push_back(dice.between(0, limit - 1));
    }
  }
}

/// Makes a module of a main graph and perhaps an encoder that fills its cross-attention KV caches, and runs that carry
/// their states on in a few contexts.
class ScenarioMaker {
 public:
  /// A portable scenario has only what every back end must be able to run.
  ScenarioMaker(unsigned seed, bool is_portable) : dice_(seed), is_portable_(is_portable) {}

  Scenario make() && {
    scenario_.module.has_outliers = dice_.one_in(2);
    GraphRecipe main{.name = "main", .mixes_rows = dice_.one_in(2), .is_portable = is_portable_};
    main.has_self_caches = !main.mixes_rows || dice_.one_in(2);
    main.has_lstms = dice_.one_in(3) && !(is_portable_ && main.mixes_rows);
    const bool has_encoder = dice_.one_in(2);
    if (has_encoder) {
      add_graph({.name = "encoder",
                 .mixes_rows = true,
                 .has_lstms = !is_portable_ && dice_.one_in(4),
                 .is_portable = is_portable_,
                 .cross_caches_to_store = dice_.between(1, 2)});
      for (const graph::State& state : graph::states_of(scenario_.module)) {
        if (state.kind == graph::State::Kind::cross_cache) main.cross_caches.push_back(state);
      }
    }
    add_graph(main);

    contexts_.resize(dice_.between(1, 3));
    for (int context = 0; context < std::ssize(contexts_); ++context) {
      contexts_[context] = {graph::in_order(kRandomSlots), graph::in_order(kRandomPages)};
      std::ranges::reverse(contexts_[context].free_slots);
      if (dice_.one_in(3)) dice_.shuffle(contexts_[context].free_slots);
      dice_.shuffle(contexts_[context].free_pages);
      beams_.push_back({context});
    }
    for (int step = 0; step < 3; ++step) {
      // A used context may take another input.
      if (has_encoder && (step == 0 || dice_.one_in(4))) encode();
      advance(/*is_first=*/step == 0);
    }
    return std::move(scenario_);
  }

 private:
  struct Room {
    std::vector<int> free_slots;
    std::vector<int> free_pages;
  };

  static int take(std::vector<int>& free) {
    const int last = free.at(free.size() - 1);
    free.pop_back();
    return last;
  }

  void add_graph(const GraphRecipe& recipe) {
    const graph::Graph graph = GraphMaker(dice_, recipe).make();
    scenario_.module.graphs.push_back(dice_.one_in(2) ? graph::fuse_epilogues(graph) : graph);
  }

  /// A length that leaves no rows over in a merge.
  int length(const graph::Graph& graph, int max) {
    int multiple = 1;
    for (const graph::Node& node : graph.nodes()) {
      if (node.is<graph::MergeRows>()) multiple = std::lcm(multiple, node.shape.stride);
    }
    return multiple * dice_.between(1, std::max(1, max / multiple));
  }

  void finish(Scenario::Run run) {
    bind_random_inputs(scenario_.module.graphs[run.graph], run, dice_);
    scenario_.runs.push_back(std::move(run));
  }

  void encode() {
    Scenario::Run run;
    for (int context = 0; context < std::ssize(contexts_); ++context)
      run.sequences.push_back({context, length(scenario_.module.graphs[0], dice_.pick({20, kMaxRandomRows}))});
    finish(std::move(run));
  }

  /// Adds a beam that shares another's slots and full pages.
  void fork(Scenario::Run& run, bool has_pages) {
    Scenario::Sequence beam = dice_.pick(beams_);
    if (has_pages && beam.past % graph::kPageSize != 0) {
      const int page = take(contexts_[beam.context].free_pages);
      run.page_copies.push_back({beam.context, std::exchange(beam.pages.back(), page), page});
    }
    beams_.push_back(beam);
  }

  void advance(bool is_first) {
    Scenario::Run run{.graph = static_cast<int>(scenario_.module.graphs.size()) - 1};
    const graph::Graph& graph = scenario_.module.graphs.back();
    const auto has = [&](graph::State::Kind kind) {
      return std::ranges::any_of(graph.nodes(), [&](const graph::Node& node) {
        return node.is<graph::State>() && node.as<graph::State>().kind == kind;
      });
    };
    const bool has_pages = has(graph::State::Kind::paged_cache);
    if (!is_first) fork(run, has_pages);
    if (!dice_.one_in(4)) std::ranges::stable_sort(beams_, {}, &Scenario::Sequence::context);
    const int max_rows = is_first ? dice_.pick({12, 40, kMaxRandomRows}) : dice_.pick({1, 1, 12});
    for (Scenario::Sequence& beam : beams_) {
      if (!is_first && !run.sequences.empty() && dice_.one_in(5)) continue;
      Room& room = contexts_[beam.context];
      beam.rows = length(graph, max_rows);
      for (int row = 0; has(graph::State::Kind::slot_cache) && row < beam.rows; ++row)
        beam.slots.push_back(take(room.free_slots));
      while (has_pages && std::ssize(beam.pages) * graph::kPageSize < beam.past + beam.rows)
        beam.pages.push_back(take(room.free_pages));
      run.sequences.push_back(beam);
      if (graph.find<graph::State>() == nullptr) run.sequences.back().context = -1;
      beam.past += beam.rows;
    }
    finish(std::move(run));
  }

  Dice dice_;
  bool is_portable_;
  Scenario scenario_;
  std::vector<Room> contexts_;
  std::vector<Scenario::Sequence> beams_;
};

inline Scenario random_scenario(unsigned seed, bool is_portable = false) {
  return ScenarioMaker(seed, is_portable).make();
}

/// The names of the operations in a module.
inline std::set<std::string_view> operations_in(const graph::Module& module) {
  std::set<std::string_view> names;
  for (const graph::Graph& graph : module.graphs) {
    for (const graph::Node& node : graph.nodes()) names.insert(graph::name_of(node.operation));
  }
  return names;
}

}  // namespace hearth::testing
