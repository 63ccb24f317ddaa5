#include "text/prefix_cache.h"

#include <format>
#include <ranges>

namespace hearth::text {
namespace {

using graph::kPageSize;

/// The key of all positions before `end`. The sequence has the keys of the pages before that one.
PageKey key_before(const Sequence& sequence, int end) {
  const int page = (end - 1) / kPageSize;
  const int first = page * kPageSize;
  const graph::SparsePrefill& sparse = sequence.sparse;
  // Sparse attention changes the keys and values of later layers.
  std::string salt = sequence.may_be_sparse(end - 1)
                         ? std::format("{} {} {} {}", sparse.threshold, sparse.block_size, sparse.stride, sparse.first)
                         : "";
  for (const ImageSpan& image : sequence.images) {
    if (image.first >= end || image.end <= first) continue;
    salt.append(std::format("|{} {} ", image.first, image.end)).append(image.digest.begin(), image.digest.end());
  }
  return next_page_key(page == 0 ? PageKey() : sequence.keys[page - 1],
                       std::span(sequence.tokens).subspan(first, end - first), salt);
}

const PageKey& key_of(Sequence& sequence, int page) {
  while (std::ssize(sequence.keys) <= page)
    sequence.keys.push_back(key_before(sequence, static_cast<int>(sequence.keys.size() + 1) * kPageSize));
  return sequence.keys[page];
}

}  // namespace

CachedPrefix find_prefix(const PagePool& pool, Sequence& sequence) {
  // The last token is always computed, for its logits.
  const int reusable = std::min(static_cast<int>(sequence.tokens.size()) - 1, sequence.first_scored);
  std::vector<int> pages;
  while (std::ssize(pages) < reusable / kPageSize) {
    const std::optional<int> page = pool.find(key_of(sequence, static_cast<int>(pages.size())));
    if (!page) break;
    pages.push_back(*page);
  }
  for (;; pages.pop_back()) {
    const int length = static_cast<int>(pages.size()) * kPageSize;
    for (const ImageSpan& image : std::views::reverse(sequence.images)) {
      if (image.end <= length || image.end >= length + kPageSize || image.end > reusable) continue;
      if (const std::optional<int> page = pool.find(key_before(sequence, image.end))) return {image.end, pages, page};
    }
    if (length % sequence.chunk_unit(length) == 0 && sequence.image_across(length) == nullptr) return {length, pages};
  }
}

void publish_prefixes(PagePool& pool, Sequence& sequence, int first) {
  for (int page = first / kPageSize; page < sequence.computed / kPageSize; ++page) {
    pool.publish(sequence.pages[page], key_of(sequence, page));
  }
  for (const ImageSpan& image : sequence.images) {
    if (image.end > first && image.end <= sequence.computed && image.end % kPageSize != 0)
      pool.publish(sequence.pages[image.end / kPageSize], key_before(sequence, image.end));
  }
}

}  // namespace hearth::text
