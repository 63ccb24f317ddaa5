#include "relay/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <vector>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "hub/model_name.h"

namespace hearth::relay {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxBytes = 8'000'000'000;
constexpr int kMaxEntries = 20'000;

class Unpacker {
 public:
  Unpacker(const fs::path& path, fs::path folder)
      : name_(path.filename()), folder_(std::move(folder)), reader_(archive_read_new(), archive_read_free) {
    archive_read_support_filter_gzip(reader_.get());
    archive_read_support_format_tar(reader_.get());
    archive_read_support_format_zip(reader_.get());
    check(archive_read_open_filename(reader_.get(), path.c_str(), piece_.size()));
  }

  void run() {
    fs::create_directories(folder_);
    archive_entry* entry = nullptr;
    for (int count = 0; check(archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF; ++count) {
      if (count == kMaxEntries) fail("{}: has over {} entries", name_, kMaxEntries);
      add(entry);
    }
    // Last, so that nothing is written through one.
    for (const auto& [path, target] : links_) fs::create_symlink(target, path);
  }

 private:
  std::int64_t check(std::int64_t result) const {
    const char* cause = archive_error_string(reader_.get());
    if (result < 0) fail("{}: cannot unpack: {}", name_, cause != nullptr ? cause : "it is damaged");
    return result;
  }

  fs::path inside(const char* given) const {
    const fs::path path = (fs::path(given != nullptr ? given : "") / "").lexically_normal().parent_path();
    if (!hub::stays_inside(path.string()) || std::ranges::count(fs::path(given), "..") > 0)
      fail("{}: its entry '{}' leads out of its folder", name_, given != nullptr ? given : "");
    return path;
  }

  void add(archive_entry* entry) {
    const auto type = archive_entry_filetype(entry);
    // Those that hold anything are made with it.
    if (type == AE_IFDIR) return;
    const fs::path path = folder_ / inside(archive_entry_pathname(entry));
    fs::create_directories(path.parent_path());
    if (const char* original = archive_entry_hardlink(entry))
      return fs::create_hard_link(folder_ / inside(original), path);
    if (type == AE_IFLNK) return links_.push_back({path, inside(archive_entry_symlink(entry))});
    if (type != AE_IFREG) fail("{}: its entry '{}' is not a file", name_, archive_entry_pathname(entry));

    AtomicFile file(path);
    while (const std::int64_t size = check(archive_read_data(reader_.get(), piece_.data(), piece_.size()))) {
      bytes_ += size;
      if (bytes_ > kMaxBytes) fail("{}: holds over {} bytes", name_, kMaxBytes);
      file.write(std::span(piece_).first(size));
    }
    file.commit();
    // A zip file may have no permissions.
    fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }

  std::string name_;
  fs::path folder_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_;
  std::vector<std::byte> piece_ = std::vector<std::byte>(1 << 16);
  std::int64_t bytes_ = 0;
  std::vector<std::pair<fs::path, fs::path>> links_;
};

}  // namespace

void unpack(const fs::path& archive, const fs::path& folder) try {
  Unpacker(archive, folder).run();
} catch (const fs::filesystem_error& error) {
  fail("{}: cannot unpack: {}", archive.filename().string(), error.what());
}

}  // namespace hearth::relay
