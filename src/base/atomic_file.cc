#include "base/atomic_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <random>

#include "base/caller.h"
#include "base/environment.h"
#include "base/fail.h"

namespace hearth {

AtomicFile::AtomicFile(std::filesystem::path path)
    : path_(std::move(path)),
      temporary_(path_.parent_path() / std::format(".hearth-{:08x}.tmp", std::random_device()())),
      file_(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_) fail_errno(path_, "create");
  // The sign that its writer lives. A file system without locks loses nothing but the tidying.
  ::flock(file_.get(), LOCK_EX | LOCK_NB);
}

AtomicFile::~AtomicFile() {
  if (file_) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) { write_all(file_.get(), bytes, path_); }

void AtomicFile::commit() {
  if (::fsync(file_.get()) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) fail_errno(path_, "write");
  file_ = FileDescriptor();
}

void remove_abandoned_files(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    // An empty one may be about to be locked.
    if (!name.starts_with(".hearth-") || !name.ends_with(".tmp") || entry.file_size(ignored) == 0) continue;
    const FileDescriptor file(::open(entry.path().c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) ::unlink(entry.path().c_str());
  }
}

FileDescriptor temporary_file(std::string_view purpose) {
  std::string path = environment_variable("TMPDIR").value_or("/tmp") + "/hearth-XXXXXX";
  FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) fail_errno(std::format("{} (its temporary copy {})", purpose, path), "create");
  ::unlink(path.c_str());
  return file;
}

FileDescriptor lock_file(const std::filesystem::path& path) {
  while (true) {
    FileDescriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!lock) fail_errno(path, "create");
    struct stat status{};
    for (; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; Caller::sleep_for(kCancellationDelay)) {
      if (errno != EWOULDBLOCK) fail_errno(path, "lock");
    }
    if (::fstat(lock.get(), &status) != 0) fail_errno(path, "lock");
    // Another client may delete the file as it lets go, and a lock on a deleted file keeps nobody out.
    if (status.st_nlink > 0) return lock;
  }
}

void write_all(int descriptor, std::span<const std::byte> bytes, const std::filesystem::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_errno(path, "write");
    if (written > 0) bytes = bytes.subspan(written);
  }
}

}  // namespace hearth
