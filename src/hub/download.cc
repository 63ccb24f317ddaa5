#include "hub/download.h"

#include <fcntl.h>

#include <cstdio>
#include <utility>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "hub/digest.h"
#include "hub/retry.h"

namespace hearth::hub {
namespace {

namespace fs = std::filesystem;

/// A file that grows at its end and outlives a failure, so that the next run can go on from it.
class PartialFile {
 public:
  PartialFile(fs::path path, const std::string& label)
      : path_(std::move(path)),
        subject_(std::format("{} ({})", label, path_.string())),
        file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    if (!file_) fail_errno(subject_, "create");
    size_ = fs::file_size(path_);
  }

  const fs::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  void append(std::string_view piece) {
    write_all(file_.get(), std::as_bytes(std::span(piece)), subject_);
    size_ += piece.size();
  }

  void clear() {
    if (::ftruncate(file_.get(), 0) != 0) fail_errno(subject_, "write");
    size_ = 0;
  }

  void move_to(const fs::path& target) {
    if (::fsync(file_.get()) != 0 || std::rename(path_.c_str(), target.c_str()) != 0) fail_errno(subject_, "write");
  }

 private:
  fs::path path_;
  /// A blob is named by its digest, so messages also say which file it is.
  std::string subject_;
  FileDescriptor file_;
  std::uint64_t size_ = 0;
};

void fill(const Download& file, PartialFile& partial, const DownloadCallback& on_download) {
  DownloadProgress progress{.file = file.label, .bytes_total = file.size};
  const auto store = [&](std::uint64_t offset, std::string_view piece) {
    if (offset == 0) partial.clear();
    if (offset + piece.size() > file.size) {
      partial.clear();
      fail("{}: the host sends more than the {} bytes that it announced", file.label, file.size);
    }
    partial.append(piece);
    progress.bytes_done = partial.size();
    if (on_download) on_download(progress);
  };

  // Only requests that get no further count as failures, so a long download survives any number of broken connections.
  while (partial.size() < file.size) {
    const std::uint64_t furthest = partial.size();
    with_retries([&] {
      try {
        file.read(partial.size(), store);
      } catch (const TransientError&) {
        if (partial.size() <= furthest) throw;
      }
      if (partial.size() <= furthest) {
        throw TransientError(std::format("{}: got only {} of {} bytes", file.label, partial.size(), file.size));
      }
    });
  }
}

}  // namespace

void download(const Download& file, const fs::path& target, const DownloadCallback& on_download) {
  PartialFile partial(target.string() + ".incomplete", file.label);
  // The second round is for damage in transit, or in what an earlier run left.
  for (int round = 0; round < 2; ++round) {
    fill(file, partial, on_download);
    if (file.digest.empty() || has_digest(partial.path(), file.digest)) return partial.move_to(target);
    partial.clear();
  }
  fs::remove(partial.path());
  fail("{}: the download is damaged: twice its digest was not {}", file.label, file.digest);
}

}  // namespace hearth::hub
