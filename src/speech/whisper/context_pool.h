#pragma once

#include <memory>
#include <vector>

#include "graph/program.h"

namespace hearth::speech {

/// Lends contexts to windows, within a limit on their memory. A context's KV cache is resident only for as many frames
/// as it has ever held, so the limit is in frames. Contexts are reused, since a new one must first fault its memory in.
class ContextPool {
 public:
  struct Loan {
    std::unique_ptr<graph::Context> context;
    int resident_frames = 0;
  };

  ContextPool(const graph::Program& program, int max_frames) : program_(program), max_frames_(max_frames) {}

  /// Without a context if there is no room until another comes back.
  Loan lend(int frames);
  /// Does nothing if the loan has no context.
  void take_back(Loan& loan);

 private:
  const graph::Program& program_;
  int max_frames_;
  int lent_frames_ = 0;
  /// The smallest first.
  std::vector<Loan> spare_;
};

}  // namespace hearth::speech
