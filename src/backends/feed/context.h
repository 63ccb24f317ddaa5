#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/program.h"

namespace hearth::feed {

/// What a context keeps on the host. A back end adds the KV caches, which stay on its device.
struct Context : graph::Context {
  void copy_recurrent_states(const graph::Context& other) override {
    recurrent = static_cast<const Context&>(other).recurrent;
  }

  /// Each LSTM's hidden state and then its cell state, by name. One that has not run yet is absent.
  std::map<std::string, std::vector<float>> recurrent;
  /// The cross-attention KV caches that the last StoreCrossCache filled, and their length with any padding.
  std::set<std::string> filled_cross_caches;
  int cross_rows = 0;
};

/// The slots to allocate once `needed` are. Whisper's greedy search never outgrows the first size, which is an eighth
/// of the last.
inline int slots_to_allocate(int needed, int capacity) {
  constexpr int kFirstSize = 512;
  return needed <= kFirstSize ? std::min(kFirstSize, capacity) : capacity;
}

}  // namespace hearth::feed
