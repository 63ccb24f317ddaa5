#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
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
  /// 0 where it is not known beforehand.
  std::size_t size = 0;
};

/// What follows the bytes in a mapping from the cache.
constexpr std::size_t kDerivedTrailer = 8;

// A read-only or full disk costs time but is no reason to refuse the work, so for these it is only a warning.

/// Nothing if the bytes are absent, stale or damaged.
std::optional<Mapping> read_derived(const Derived& derived, ThreadPool& pool,
                                    const std::function<void(const std::string&)>& on_warning);
void write_derived(const Derived& derived, std::span<const std::byte> bytes, ThreadPool& pool,
                   const std::function<void(const std::string&)>& on_warning);

/// Reads the bytes, or else has `derive` fill them in and writes them.
Mapping load_or_derive(const Derived& derived, const std::function<void(std::span<std::byte>)>& derive,
                       ThreadPool& pool, const std::function<void(const std::string&)>& on_warning);

/// Deletes what was derived from models that are gone, and what was left half written.
void prune_derived_cache();

}  // namespace hearth
