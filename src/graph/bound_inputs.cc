#include "graph/bound_inputs.h"

#include <numeric>
#include <set>
#include <stdexcept>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace hearth::graph {
namespace {

void read_indices(std::string_view name, const Tensor& tensor, std::vector<int>& indices) {
  if (tensor.shape.empty() || tensor.shape.size() > 2)
    fail<std::invalid_argument>("{} must have rank 1 or 2, not {}", name, tensor.shape.size());
  if (!is_integer(tensor.type)) fail<std::invalid_argument>("{} must be of an integer type", name);
  indices.resize(std::reduce(tensor.shape.begin(), tensor.shape.end(), std::int64_t{1}, std::multiplies()));
  // A float holds every index up to this exactly, and no table is that long.
  constexpr float kMaxIndex = 1 << 24;
  for (std::size_t at = 0; at < indices.size(); ++at) {
    float value = 0;
    tensor.read(at, {&value, 1});
    indices[at] = static_cast<int>(std::clamp(value, -kMaxIndex, kMaxIndex));
  }
}

}  // namespace

BoundInputs::BoundInputs(const Graph& graph) : graph_(graph) {
  std::set<std::pair<State::Kind, int>> seen;
  for (Value value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    if (node.is<Input>()) inputs_.push_back({value});
    if (node.is<Embed, AddPositions, GatherRows, ScatterRows, MergeRows, StoreCrossCache>() ||
        (node.is<Attention>() && node.as<Attention>().relative.keys) ||
        (node.is<State>() && seen.emplace(node.as<State>().kind, node.as<State>().capacity).second)) {
      limiting_.push_back(&node);
    }
  }
}

void BoundInputs::bind(const Batch& batch) {
  sequences_ = batch.sequences;
  for (const Sequence& sequence : sequences_) {
    if (sequence.rows <= 0) fail<std::invalid_argument>("a sequence has {} rows", sequence.rows);
  }
  for (Bound& bound : inputs_) {
    bound.reals = {};
    bound.indices = {};
  }
  for (const Binding& binding : batch.inputs) {
    const auto bound = std::ranges::find_if(
        inputs_, [&](const Bound& each) { return graph_[each.node].as<Input>().name == binding.name; });
    if (bound == inputs_.end()) fail<std::invalid_argument>("the graph has no input called {}", binding.name);
    take(binding, *bound);
  }
  for (Bound& bound : inputs_) {
    if (bound.reals.empty() && bound.indices.empty()) fill_default(bound);
    const Node& node = graph_[bound.node];
    const std::size_t length = bound.reals.size() + bound.indices.size();
    if (const std::size_t count = rows(node.shape); length != count * node.shape.width) {
      fail<std::invalid_argument>("{} has a length of {}, but there are {} rows of {}", node.as<Input>().name, length,
                                  count, node.shape.width);
    }
  }
  for (const Node* node : limiting_) check(*node);
}

int BoundInputs::rows(const Shape& shape) const {
  if (shape.list != kNone) {
    const Bound& list = of(shape.list);
    return static_cast<int>(list.indices.size() + list.reals.size() / graph_[shape.list].shape.width);
  }
  int count = 0;
  for (const Sequence& sequence : sequences_) count += ceil_div(sequence.rows, shape.stride);
  return count;
}

void BoundInputs::take(const Binding& binding, Bound& bound) const {
  const auto* reals = std::get_if<std::span<const float>>(&binding.values);
  if (const bool wants_reals = graph_[bound.node].shape.element == Element::real; wants_reals != (reals != nullptr))
    fail<std::invalid_argument>("{} must be {}", binding.name, wants_reals ? "reals" : "indices");
  if (reals != nullptr) {
    bound.reals = *reals;
  } else if (const auto* indices = std::get_if<std::span<const int>>(&binding.values)) {
    bound.indices = *indices;
  } else if (const Tensor* tensor = std::get<const Tensor*>(binding.values)) {
    read_indices(binding.name, *tensor, bound.own_indices);
    bound.indices = bound.own_indices;
  }
}

void BoundInputs::fill_default(Bound& bound) const {
  const Node& node = graph_[bound.node];
  const Input& input = node.as<Input>();
  if (input.if_unbound == Input::Default::required)
    fail<std::invalid_argument>("the input {} is not bound", input.name);
  if (input.element == Element::real) {
    bound.own_reals.assign(static_cast<std::size_t>(rows(node.shape)) * input.width, 0);
    bound.reals = bound.own_reals;
    return;
  }
  bound.own_indices.assign(rows(node.shape), 0);
  bound.indices = bound.own_indices;
  if (input.if_unbound != Input::Default::positions) return;
  auto next = bound.own_indices.begin();
  for (const Sequence& sequence : sequences_) {
    const auto end = next + ceil_div(sequence.rows, input.stride);
    std::iota(next, end, sequence.first_position() / input.stride);
    next = end;
  }
}

void BoundInputs::check(const Node& node) const {
  if (node.is<State>()) check_state(node.as<State>());
  if (node.is<Embed>()) check_indices(node.inputs[0], node.as<Embed>().table->rows, "token");
  if (node.is<AddPositions>()) check_indices(node.inputs[1], node.as<AddPositions>().table->rows, "position");
  if (node.is<GatherRows, ScatterRows>()) check_indices(node.inputs[1], rows(graph_[node.inputs[0]].shape), "row");
  if (node.is<ScatterRows>() && rows(graph_[node.inputs[1]].shape) != rows(graph_[node.inputs[2]].shape))
    fail<std::invalid_argument>("each replaced row needs one replacement");
  if (node.is<Attention>()) check_lengths(node.shape.stride, node.as<Attention>().relative.reach() + 1);
  if (node.is<StoreCrossCache>()) {
    check_lengths(node.shape.stride, graph_[node.inputs[2]].as<State>().capacity);
    for (const Sequence& sequence : sequences_) {
      if (std::ranges::count(sequences_, sequence.context, &Sequence::context) > 1)
        fail<std::invalid_argument>("two sequences would fill the cross caches of one context");
    }
  }
  if (node.is<MergeRows>()) {
    for (const Sequence& sequence : sequences_) {
      if (ceil_div(sequence.rows, graph_[node.inputs[0]].shape.stride) % node.as<MergeRows>().count != 0)
        fail<std::invalid_argument>("rows are left over in a merge");
    }
  }
}

void BoundInputs::check_state(const State& state) const {
  const auto check_places = [&](std::span<const int> places, std::string_view what) {
    for (const int place : places) {
      if (place < 0 || place >= state.capacity) fail<std::out_of_range>("there is no {} {}", what, place);
    }
  };
  for (const Sequence& sequence : sequences_) {
    if (sequence.context == nullptr) fail<std::invalid_argument>("a sequence has no context for '{}'", state.name);
    if (state.kind == State::Kind::slot_cache) {
      if (std::ssize(sequence.slots) < sequence.rows) fail<std::out_of_range>("a sequence lacks slots");
      check_places(sequence.slots, "slot");
    } else if (state.kind == State::Kind::paged_cache) {
      const int end = sequence.first_position() + sequence.rows;
      if (std::ssize(sequence.pages) * kPageSize < end)
        fail<std::out_of_range>("a sequence of {} positions lacks pages", end);
      check_places(sequence.pages, "page");
    }
  }
}

void BoundInputs::check_indices(Value input, int limit, std::string_view what) const {
  for (const int index : indices(input)) {
    if (index < 0 || index >= limit) fail<std::out_of_range>("there is no {} {}", what, index);
  }
}

void BoundInputs::check_lengths(int stride, int limit) const {
  for (const Sequence& sequence : sequences_) {
    if (const int count = ceil_div(sequence.rows, stride); count > limit)
      fail<std::out_of_range>("a sequence has {} rows, and the graph has room for {}", count, limit);
  }
}

}  // namespace hearth::graph
