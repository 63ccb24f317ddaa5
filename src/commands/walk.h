#pragma once

#include <algorithm>
#include <compare>
#include <unordered_map>

#include "commands/folding.h"
#include "commands/network.h"

namespace hearth::commands {

/// One way of being somewhere in a network.
struct Place {
  int node = Network::kStart;
  /// The calls that it is inside, as a Walk numbers them. 0 is none.
  int stack : 30 = 0;
  bool needs_word_start : 1 = false;
  bool has_used_wildcard : 1 = false;

  std::uint64_t key() const {
    return static_cast<std::uint64_t>(node) << 32 | static_cast<std::uint64_t>(stack) << 2 |
           (needs_word_start ? 2 : 0) | (has_used_wildcard ? 1 : 0);
  }
  bool operator==(const Place& other) const { return key() == other.key(); }
};

/// The single moves through a network, which the matcher and the parser share.
class Walk {
 public:
  explicit Walk(const Network& network) : network_(network) {}

  /// Calls `visit(place, label)` for each place that one jump or return leads to.
  template <typename Visit>
  void for_each_jump(Place from, const Visit& visit) {
    if (from.node == Network::kReturn) {
      const Frame frame = frames_[from.stack];
      from.node = frame.node;
      from.stack = frame.below;
      return visit(from, Network::kNoLabel);
    }
    for (const Network::Jump& jump : network_.nodes[from.node].jumps) {
      Place to = from;
      to.node = jump.callee == Network::kReturn ? jump.target : jump.callee;
      if (jump.callee != Network::kReturn && jump.target != Network::kReturn) to.stack = push(jump.target, from.stack);
      to.needs_word_start = from.needs_word_start || jump.needs_word_start;
      visit(to, jump.label);
    }
  }

  /// Calls `visit(place, step)` for each place that the symbol leads to. The step is null for a wildcard.
  template <typename Visit>
  void for_each_step(Place from, const Symbol& symbol, const Visit& visit) const {
    if (from.needs_word_start && !symbol.starts_word) return;
    const Network::Node& node = network_.nodes[from.node];
    for (const Network::Step& step : std::ranges::equal_range(node.steps, symbol.code, {}, &Network::Step::code))
      visit(Place{step.target, from.stack, false, from.has_used_wildcard}, &step);
    if (node.wildcard_target != Network::kReturn) visit(Place{node.wildcard_target, from.stack, false, true}, nullptr);
  }

  /// False for a place that is only on the way to others.
  bool can_rest(Place place) const {
    const Network::Node& node = network_.nodes[place.node];
    return !node.steps.empty() || node.wildcard_target != Network::kReturn || node.intent >= 0;
  }
  /// -1 unless a sentence is whole here.
  int intent_at(Place place) const { return network_.nodes[place.node].intent; }
  std::size_t stacks() const { return frames_.size(); }

 private:
  struct Frame {
    int node;
    int below;
  };

  int push(int node, int below) {
    const auto [found, is_new] = stacks_.try_emplace(static_cast<std::uint64_t>(node) << 32 | below, frames_.size());
    if (is_new) frames_.push_back({node, below});
    return found->second;
  }

  const Network& network_;
  std::vector<Frame> frames_{1};
  std::unordered_map<std::uint64_t, int> stacks_;
};

}  // namespace hearth::commands
