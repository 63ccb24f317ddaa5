#include "speech/whisper/context_pool.h"

#include <algorithm>

namespace hearth::speech {

ContextPool::Loan ContextPool::lend(int frames) {
  const int room = max_frames_ - lent_frames_;
  if (frames > room && lent_frames_ > 0) return {};
  // The smallest that is large enough, or else the largest of those that are too small.
  auto chosen = std::ranges::lower_bound(spare_, frames, {}, &Loan::resident_frames);
  if (chosen == spare_.end() || chosen->resident_frames > room)
    chosen = chosen == spare_.begin() ? spare_.end() : chosen - 1;
  Loan loan;
  if (chosen == spare_.end()) {
    loan.context = program_.create_context();
  } else {
    loan = std::move(*chosen);
    spare_.erase(chosen);
  }
  loan.resident_frames = std::max(loan.resident_frames, frames);
  lent_frames_ += loan.resident_frames;

  int total = lent_frames_;
  std::erase_if(spare_, [&](const Loan& spare) { return (total += spare.resident_frames) > max_frames_; });
  return loan;
}

void ContextPool::take_back(Loan& loan) {
  if (!loan.context) return;
  lent_frames_ -= loan.resident_frames;
  const auto place = std::ranges::lower_bound(spare_, loan.resident_frames, {}, &Loan::resident_frames);
  spare_.insert(place, std::move(loan));
}

}  // namespace hearth::speech
