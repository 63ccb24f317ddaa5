#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "base/thread_pool.h"

namespace hearth {

/// Bytes that take long to work out from a model's files.
struct Derived {
  /// What a warning calls them.
  std::string name;
  /// Tells a model's cache files apart.
  std::string extension;
  /// With none, nothing is cached.
  std::vector<std::filesystem::path> sources;
  /// A version, and all else that the bytes depend on.
  std::string layout;
  std::size_t size = 0;
};

/// Maps the bytes from the cache. If they are absent, stale or damaged there, `derive` fills them in and they are
/// stored. A read-only or full disk costs time but is no reason to refuse the work, so it is only a warning.
Mapping load_or_derive(const Derived& derived, const std::function<void(std::span<std::byte>)>& derive,
                       ThreadPool& pool, const std::function<void(const std::string&)>& on_warning);

/// Deletes what was derived from models that are gone.
void prune_derived_cache();

}  // namespace hearth
