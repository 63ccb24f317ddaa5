#pragma once

#include <limits>
#include <vector>

#include "graph/program.h"
#include "text/page_pool.h"

namespace hearth::text {

/// One request's tokens, and how far the cache has come with them.
struct Sequence {
  int remaining() const { return static_cast<int>(tokens.size()) - computed; }

  /// The prompt, and then the reply so far.
  std::vector<int> tokens;
  /// With `end` 0 it is dense.
  graph::SparsePrefill sparse;
  /// Every position from here on needs its logits, so it cannot be taken from the cache.
  int first_scored = std::numeric_limits<int>::max();

  int computed = 0;
  /// Empty while it waits for room.
  std::vector<int> pages;
  std::vector<PageKey> keys;
  /// How much was in the cache when it first got room.
  std::optional<int> cached;
};

struct Chunk {
  Sequence* sequence = nullptr;
  int rows = 0;
};

struct Budget {
  int most_sequences = 32;
  /// Prompt tokens in a step: when no reply is being written, and when one would have to wait for them.
  int alone = 512;
  int beside_replies = 128;
};

/// Decides what each step computes. It touches no tensor.
class Scheduler {
 public:
  /// The pool must hold any one sequence.
  Scheduler(int pages, Budget budget) : pool_(pages), budget_(budget) {}

  void add(Sequence& sequence) { sequences_.push_back(&sequence); }
  void remove(Sequence& sequence);

  /// A token of every reply, and then chunks of prompts. Never empty while there is a sequence with work to do.
  std::span<const Chunk> plan();
  /// Once its keys and values are in the cache.
  void commit(const Chunk& chunk);

  int preemptions() const { return preemptions_; }

 private:
  bool admit(Sequence& sequence);
  void grow(Sequence& sequence);
  void release(Sequence& sequence);
  void plan_prompts();

  PagePool pool_;
  Budget budget_;
  /// Oldest first. Those that hold pages come before all that wait.
  std::vector<Sequence*> sequences_;
  std::vector<Sequence*> prompts_;
  std::vector<Chunk> chunks_;
  unsigned steps_ = 0;
  int preemptions_ = 0;
};

}  // namespace hearth::text
