#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "commands/walk.h"

namespace hearth::commands {

/// Tells a search, token by token, whether its text can still become a sentence. It is a DFA whose states are sets of
/// places in the network, made when a search first reaches them. Any number of threads may share one.
class Matcher {
 public:
  struct State {
    /// -1 if no sentence starts with the text.
    int id = -1;
    bool is_sentence = false;
    /// Every sentence that starts with the text has some of it in a wildcard.
    bool is_wild = false;
  };

  explicit Matcher(std::shared_ptr<const Network> network);

  /// Leaves out sentences that start with a wildcard: any text might become one, so no search could ever stop.
  State start() const { return start_; }
  State advance(State state, std::span<const Symbol> symbols);
  /// It grows with every new text, so its owner should now start another.
  bool is_full() const;

 private:
  State state_of(std::vector<Place> places);

  std::shared_ptr<const Network> network_;
  mutable std::mutex mutex_;
  Walk walk_;
  std::vector<std::vector<Place>> places_;
  std::unordered_multimap<std::uint64_t, State> by_hash_;
  std::unordered_map<std::uint64_t, State> transitions_;
  std::size_t place_count_ = 0;
  State start_;
};

}  // namespace hearth::commands
