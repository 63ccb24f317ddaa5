#include "text/scheduler.h"

#include <algorithm>
#include <format>

#include "base/arithmetic.h"

namespace hearth::text {
namespace {

using graph::kPageSize;

/// Each position's logits take 0.2 to 1 MB.
constexpr int kMostScoredRows = kPageSize;

int pages_needed(const Sequence& sequence) { return ceil_div(static_cast<int>(sequence.tokens.size()), kPageSize); }

/// Whether a position may be sparse in some request with these settings.
bool may_be_sparse(const Sequence& sequence, int position) {
  return sequence.sparse.threshold < 1 && position >= sequence.sparse.first;
}

/// A block of queries is sparse only if one chunk has all of it.
int chunk_unit(const Sequence& sequence, int position) {
  return may_be_sparse(sequence, position) ? sequence.sparse.block_size : kPageSize;
}

const PageKey& key_of(Sequence& sequence, int page) {
  for (int next = static_cast<int>(sequence.keys.size()); next <= page; ++next) {
    const auto [threshold, block_size, stride, first, end] = sequence.sparse;
    // Sparse attention changes the keys and values of later layers.
    const bool salted = may_be_sparse(sequence, (next + 1) * kPageSize - 1);
    sequence.keys.push_back(next_page_key(
        next == 0 ? PageKey() : sequence.keys.back(), std::span(sequence.tokens).subspan(next * kPageSize, kPageSize),
        salted ? std::format("{} {} {} {}", threshold, block_size, stride, first) : ""));
  }
  return sequence.keys[page];
}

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
  // The last token is always computed, for its logits.
  const int reusable = std::min(static_cast<int>(sequence.tokens.size()) - 1, sequence.first_scored);
  std::vector<int> found;
  while (std::ssize(found) < reusable / kPageSize) {
    const std::optional<int> page = pool_.find(key_of(sequence, static_cast<int>(found.size())));
    if (!page) break;
    found.push_back(*page);
  }
  const int hit = static_cast<int>(found.size()) * kPageSize;
  found.resize((hit - hit % chunk_unit(sequence, hit)) / kPageSize);
  const auto shared = std::ranges::count_if(found, [&](int page) { return pool_.is_held(page); });
  if (pages_needed(sequence) - shared > pool_.available()) return false;

  for (const int page : found) pool_.share(page);
  sequence.computed = static_cast<int>(found.size()) * kPageSize;
  sequence.cached = sequence.cached.value_or(sequence.computed);
  sequence.pages = std::move(found);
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
       std::span(sequences_).first(std::min<std::size_t>(sequences_.size(), budget_.most_sequences))) {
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
    int end = std::min(start + budget, std::max(start, std::min(sequence->first_scored, size)) + kMostScoredRows);
    if (end < size) end -= end % chunk_unit(*sequence, end);
    if (end <= start && sequence != prompts_.front()) return;
    if (end <= start) end = round_up(start + 1, chunk_unit(*sequence, start + kPageSize));
    chunks_.push_back({sequence, std::min(end, size) - start});
    budget -= chunks_.back().rows;
    if (budget <= 0) return;
  }
}

void Scheduler::commit(const Chunk& chunk) {
  Sequence& sequence = *chunk.sequence;
  const int first = sequence.computed / kPageSize;
  sequence.computed += chunk.rows;
  for (int page = first; page < sequence.computed / kPageSize; ++page) {
    pool_.publish(sequence.pages[page], key_of(sequence, page));
  }
}

}  // namespace hearth::text
