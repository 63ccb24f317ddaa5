#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "graph/program.h"
#include "text/page_pool.h"

namespace hearth::text {

/// A row for each of an image's tokens.
using Embeddings = std::shared_ptr<const std::vector<float>>;

/// The positions that one image takes, or one crop of it. They are always computed in one chunk.
struct ImageSpan {
  int first = 0;
  int end = 0;
  /// Stands for all that the embeddings depend on.
  PageKey digest{};
  Embeddings embeddings;
};

/// One request's tokens, and how far the cache has come with them.
struct Sequence {
  int remaining() const { return static_cast<int>(tokens.size()) - computed; }
  /// Whether a position may be sparse in some request with these settings.
  bool may_be_sparse(int position) const { return sparse.threshold < 1 && position >= sparse.first; }
  /// A block of queries is sparse only if one chunk has all of it.
  int chunk_unit(int position) const { return may_be_sparse(position) ? sparse.block_size : graph::kPageSize; }
  /// The image that a cut before `position` would split, or null.
  const ImageSpan* image_across(int position) const {
    const auto image = std::ranges::upper_bound(images, position, {}, &ImageSpan::end);
    return image != images.end() && image->first < position ? &*image : nullptr;
  }

  /// The prompt, and then the reply so far.
  std::vector<int> tokens;
  /// In order.
  std::vector<ImageSpan> images;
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

}  // namespace hearth::text
