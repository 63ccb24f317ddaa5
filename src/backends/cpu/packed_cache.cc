#include "backends/cpu/packed_cache.h"

#include <xxhash.h>

#include <cstring>

#include "base/arithmetic.h"
#include "base/atomic_file.h"
#include "base/environment.h"
#include "base/fail.h"

namespace hearth::cpu {
namespace {

namespace fs = std::filesystem;

/// Raise this with any change to how weights are packed.
constexpr int kVersion = 1;
constexpr std::size_t kChunkBytes = std::size_t{4} << 20;

fs::path cache_folder() {
  const auto chosen = environment_variable("HEARTH_CACHE");
  return (chosen ? fs::path(*chosen) : user_cache_folder() / "hearth") / "packed";
}

/// Beside each file of weights is a link to the checkpoint, which dangles once that is deleted.
fs::path source_link(fs::path weights) { return weights.replace_extension(".source"); }

std::uint64_t hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace

PackedCache::PackedCache(const std::vector<fs::path>& sources, const std::string& layout)
    : source_(fs::canonical(sources.front())) {
  path_ = cache_folder() / std::format("{:016x}.weights", hash(source_));
  std::string origin = std::format("{} {}", kVersion, layout);
  for (const fs::path& source : sources) {
    origin += std::format(" {} {}", fs::file_size(source), fs::last_write_time(source).time_since_epoch().count());
  }
  origin_ = hash(origin);
}

std::uint64_t PackedCache::digest(std::span<const std::byte> weights, ThreadPool& pool) const {
  std::vector<std::uint64_t> chunks(ceil_div(weights.size(), kChunkBytes));
  pool.for_each(static_cast<int>(chunks.size()), [&](int chunk, int /*worker*/) {
    const auto rest = weights.subspan(chunk * kChunkBytes);
    chunks[chunk] = XXH3_64bits(rest.data(), std::min(rest.size(), kChunkBytes));
  });
  return XXH3_64bits_withSeed(chunks.data(), std::span(chunks).size_bytes(), origin_);
}

std::optional<Mapping> PackedCache::read(std::size_t size, ThreadPool& pool) const {
  std::uint64_t stored = 0;
  std::error_code absent;
  if (fs::file_size(path_, absent) != size + sizeof stored) return std::nullopt;
  Mapping file = Mapping::of_file(path_);
  if (file.size() != size + sizeof stored) return std::nullopt;
  std::memcpy(&stored, file.data() + size, sizeof stored);
  if (stored != digest(file.bytes().first(size), pool)) return std::nullopt;
  return file;
}

void PackedCache::write(std::span<const std::byte> weights, ThreadPool& pool) const {
  fs::create_directories(path_.parent_path());
  prune_packed_cache();
  std::error_code already_there;
  fs::create_symlink(source_, source_link(path_), already_there);
  AtomicFile file(path_);
  file.write(weights);
  const std::uint64_t sum = digest(weights, pool);
  file.write(std::as_bytes(std::span(&sum, 1)));
  file.commit();
}

void prune_packed_cache() {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(cache_folder(), ignored)) {
    if (path.extension() != ".source" || fs::status(path, ignored).type() != fs::file_type::not_found) continue;
    fs::remove(fs::path(path).replace_extension(".weights"), ignored);
    fs::remove(path, ignored);
  }
}

}  // namespace hearth::cpu
