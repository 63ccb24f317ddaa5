#include "text/scheduler.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "text/prefix_cache.h"

namespace hearth::text {
namespace {

using graph::kPageSize;

/// Each position's logits take 0.2 to 1 MB.
constexpr int kMaxScoredRows = kPageSize;

int pages_needed(const Sequence& sequence) { return ceil_div(static_cast<int>(sequence.tokens.size()), kPageSize); }

}  // namespace

void Scheduler::remove(Sequence& sequence) {
  release(sequence);
  std::erase(sequences_, &sequence);
}

void Scheduler::release(Sequence& sequence) {
  pool_.release(sequence.pages);
  sequence.pages.clear();
  sequence.computed = 0;
}

/// Gives it pages for all its tokens or none, so that a prompt is never started only to be thrown away.
bool Scheduler::admit(Sequence& sequence) {
  CachedPrefix prefix = find_prefix(pool_, sequence);
  const auto shared = std::ranges::count_if(prefix.pages, [&](int page) { return pool_.is_held(page); });
  if (pages_needed(sequence) - shared > pool_.available()) return false;

  for (const int page : prefix.pages) pool_.share(page);
  sequence.computed = prefix.length;
  sequence.cached = sequence.cached.value_or(sequence.computed);
  sequence.pages = std::move(prefix.pages);
  if (prefix.last_page) copy_page_(*prefix.last_page, sequence.pages.emplace_back(pool_.take()));
  while (std::ssize(sequence.pages) < pages_needed(sequence)) sequence.pages.push_back(pool_.take());
  return true;
}

/// Where there is no page left, the youngest sequence gives up its own, and starts again later from what is still
/// cached.
void Scheduler::grow(Sequence& sequence) {
  for (auto youngest = sequences_.rbegin(); pool_.available() == 0; ++youngest) {
    if ((*youngest)->pages.empty()) continue;
    release(**youngest);
    ++preemptions_;
    if (*youngest == &sequence) return;
  }
  sequence.pages.push_back(pool_.take());
}

std::span<const Chunk> Scheduler::plan() {
  chunks_.clear();
  prompts_.clear();
  for (Sequence* sequence : sequences_) {
    if (!sequence->pages.empty() && std::ssize(sequence->pages) < pages_needed(*sequence)) grow(*sequence);
  }
  for (Sequence* sequence :
       std::span(sequences_).first(std::min<std::size_t>(sequences_.size(), budget_.max_sequences))) {
    if (sequence->pages.empty() && !admit(*sequence)) break;
    sequence->remaining() == 1 ? chunks_.push_back({sequence, 1}) : prompts_.push_back(sequence);
  }
  plan_prompts();
  return chunks_;
}

void Scheduler::plan_prompts() {
  // Short prompts overtake long ones, but every fourth step goes by age, so that none waits for ever.
  if (++steps_ % 4 != 0) std::ranges::stable_sort(prompts_, {}, &Sequence::remaining);
  int budget = chunks_.empty() ? budget_.alone : budget_.beside_replies;
  for (Sequence* sequence : prompts_) {
    const int start = sequence->computed;
    const int size = start + sequence->remaining();
    int end = std::min(start + budget, std::max(start, std::min(sequence->first_scored, size)) + kMaxScoredRows);
    if (end < size) end -= end % sequence->chunk_unit(end);
    if (const ImageSpan* image = sequence->image_across(end)) end = image->first;
    if (end <= start && sequence != prompts_.front()) return;
    if (end <= start) end = round_up(start + 1, sequence->chunk_unit(start + kPageSize));
    if (const ImageSpan* image = sequence->image_across(end)) end = image->end;
    chunks_.push_back({sequence, std::min(end, size) - start});
    budget -= chunks_.back().rows;
    if (budget <= 0) return;
  }
}

void Scheduler::commit(const Chunk& chunk) {
  const int first = chunk.sequence->computed;
  chunk.sequence->computed += chunk.rows;
  publish_prefixes(pool_, *chunk.sequence, first);
}

}  // namespace hearth::text
