#pragma once

#include "text/sequence.h"

namespace hearth::text {

// A sequence can go on from where an earlier one ended a page or an image, but never from within an image.

struct CachedPrefix {
  int length = 0;
  /// The full ones, to be shared.
  std::vector<int> pages;
  /// Starts with the rest, and has to be copied.
  std::optional<int> last_page;
};

/// The longest that the sequence can use.
CachedPrefix find_prefix(const PagePool& pool, Sequence& sequence);

/// Lets later sequences find what this one has computed from position `first` on.
void publish_prefixes(PagePool& pool, Sequence& sequence, int first);

}  // namespace hearth::text
