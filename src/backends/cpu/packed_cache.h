#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "base/thread_pool.h"

namespace hearth::cpu {

/// The file that holds one model's packed weights: the weights, then a digest of them and of what they came from.
class PackedCache {
 public:
  /// `layout` describes the packed bytes. The file is stale once that, or a source's size or time, changes.
  PackedCache(const std::vector<std::filesystem::path>& sources, const std::string& layout);

  /// The weights, unless the file is absent, stale or damaged.
  std::optional<Mapping> read(std::size_t size, ThreadPool& pool) const;
  void write(std::span<const std::byte> weights, ThreadPool& pool) const;

 private:
  std::uint64_t digest(std::span<const std::byte> weights, ThreadPool& pool) const;

  std::filesystem::path path_;
  std::string source_;
  std::uint64_t origin_ = 0;
};

/// Deletes the packed weights of models that are gone.
void prune_packed_cache();

}  // namespace hearth::cpu
