#pragma once

#include <functional>
#include <vector>

#include "text/sequence.h"

namespace hearth::text {

struct Chunk {
  Sequence* sequence = nullptr;
  int rows = 0;
};

struct Budget {
  int max_sequences = 32;
  /// Prompt tokens in a step: when no reply is being written, and when one would have to wait for them.
  int alone = 512;
  int beside_replies = 128;
  /// Drafts fill a step of replies up to this many rows, which cost little more than one while the weights arrive.
  int rows_with_drafts = 8;
};

/// Decides what each step computes. It touches no tensor.
class Scheduler {
 public:
  /// The pool must hold any one sequence. Only images need `copy_page`.
  Scheduler(int pages, Budget budget, std::function<void(int from, int to)> copy_page = {})
      : pool_(pages), budget_(budget), copy_page_(std::move(copy_page)) {}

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
  std::function<void(int, int)> copy_page_;
  /// Oldest first. Those that hold pages come before all that wait.
  std::vector<Sequence*> sequences_;
  std::vector<Sequence*> prompts_;
  std::vector<Chunk> chunks_;
  unsigned steps_ = 0;
  int preemptions_ = 0;
};

}  // namespace hearth::text
