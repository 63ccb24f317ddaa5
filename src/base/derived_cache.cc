#include "base/derived_cache.h"

#include <xxhash.h>

#include <cstring>
#include <optional>

#include "base/arithmetic.h"
#include "base/atomic_file.h"
#include "base/environment.h"
#include "base/fail.h"

namespace hearth {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunkBytes = std::size_t{4} << 20;

fs::path cache_folder() { return hearth_cache_folder() / "packed"; }

/// Beside a model's files is a link to its checkpoint, which dangles once that is deleted.
fs::path source_link(fs::path file) { return file.replace_extension(".source"); }

std::uint64_t hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// Holds the bytes, then a digest of them and of what they came from.
class CacheFile {
 public:
  CacheFile(const Derived& derived, ThreadPool& pool)
      : pool_(pool),
        source_(fs::canonical(derived.sources.front())),
        path_(cache_folder() / std::format("{:016x}.{}", hash(source_), derived.extension)) {
    std::string origin = derived.layout;
    for (const fs::path& source : derived.sources) {
      origin += std::format(" {} {}", fs::file_size(source), fs::last_write_time(source).time_since_epoch().count());
    }
    origin_ = hash(origin);
  }

  std::optional<Mapping> read(std::size_t expected_size) const {
    std::uint64_t stored = 0;
    static_assert(sizeof stored == kDerivedTrailer);
    if (!fs::is_regular_file(path_)) return std::nullopt;
    Mapping file = Mapping::of_file(path_);
    file.prefer_huge_pages();
    if (file.size() < sizeof stored) return std::nullopt;
    const std::size_t size = file.size() - sizeof stored;
    if (expected_size != 0 && size != expected_size) return std::nullopt;
    std::memcpy(&stored, file.data() + size, sizeof stored);
    if (stored != digest(file.bytes().first(size))) return std::nullopt;
    return file;
  }

  void write(std::span<const std::byte> bytes) const {
    fs::create_directories(path_.parent_path());
    prune_derived_cache();
    std::error_code already_there;
    fs::create_symlink(source_, source_link(path_), already_there);
    AtomicFile file(path_);
    file.write(bytes);
    const std::uint64_t sum = digest(bytes);
    file.write(std::as_bytes(std::span(&sum, 1)));
    file.commit();
  }

 private:
  std::uint64_t digest(std::span<const std::byte> bytes) const {
    std::vector<std::uint64_t> chunks(ceil_div(bytes.size(), kChunkBytes));
    pool_.for_each(static_cast<int>(chunks.size()), [&](int chunk, int /*worker*/) {
      const auto rest = bytes.subspan(chunk * kChunkBytes);
      chunks[chunk] = XXH3_64bits(rest.data(), std::min(rest.size(), kChunkBytes));
    });
    return XXH3_64bits_withSeed(chunks.data(), std::span(chunks).size_bytes(), origin_);
  }

  ThreadPool& pool_;
  std::string source_;
  fs::path path_;
  std::uint64_t origin_ = 0;
};

template <typename Use>
void with_file(const Derived& derived, ThreadPool& pool, const std::function<void(const std::string&)>& on_warning,
               std::string_view action, const Use& use) try {
  if (!derived.sources.empty()) use(CacheFile(derived, pool));
} catch (const std::runtime_error& error) {
  if (on_warning) on_warning(std::format("cannot {} {}: {}", action, derived.name, error.what()));
}

}  // namespace

std::optional<Mapping> read_derived(const Derived& derived, ThreadPool& pool,
                                    const std::function<void(const std::string&)>& on_warning) {
  std::optional<Mapping> cached;
  with_file(derived, pool, on_warning, "read", [&](const CacheFile& file) { cached = file.read(derived.size); });
  return cached;
}

void write_derived(const Derived& derived, std::span<const std::byte> bytes, ThreadPool& pool,
                   const std::function<void(const std::string&)>& on_warning) {
  with_file(derived, pool, on_warning, "cache", [&](const CacheFile& file) { file.write(bytes); });
}

Mapping load_or_derive(const Derived& derived, const std::function<void(std::span<std::byte>)>& derive,
                       ThreadPool& pool, const std::function<void(const std::string&)>& on_warning) {
  if (std::optional<Mapping> cached = read_derived(derived, pool, on_warning)) return std::move(*cached);
  Mapping bytes = Mapping::zeroed(derived.size);
  bytes.prefer_huge_pages();
  derive({bytes.data(), derived.size});
  write_derived(derived, bytes.bytes(), pool, on_warning);
  return bytes;
}

void prune_derived_cache() {
  remove_abandoned_files(cache_folder());
  std::error_code ignored;
  std::vector<fs::path> orphans;
  for (const fs::path& path : fs::directory_iterator(cache_folder(), ignored)) {
    const fs::path link = source_link(path);
    if (fs::is_symlink(link, ignored) && fs::status(link, ignored).type() == fs::file_type::not_found) {
      orphans.push_back(path);
    }
  }
  for (const fs::path& path : orphans) fs::remove(path, ignored);
}

}  // namespace hearth
