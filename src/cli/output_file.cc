#include "cli/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <optional>
#include <span>

#include "base/atomic_file.h"
#include "base/fail.h"

namespace hearth::cli {
namespace {

namespace fs = std::filesystem;

/// N, if the path is /dev/fd/N by any name for that folder.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code no_such_folder;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", no_such_folder)) return std::nullopt;
  const std::string name = path.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

}  // namespace

fs::path follow_links(fs::path path) {
  constexpr int kMaxLinks = 40;  // Opening a longer chain, or a loop, then fails with ELOOP.
  std::error_code not_a_link;
  for (int links = 0; links < kMaxLinks && !descriptor_named(path); ++links) {
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

OutputFile::OutputFile(const fs::path& path) : path_(path == "-" ? "standard output" : follow_links(path)) {
  // Opening /dev/stdout afresh would lose the shell's position in a redirected file.
  if (const std::optional<int> descriptor = path == "-" ? STDOUT_FILENO : descriptor_named(path_)) {
    stream_ = FileDescriptor(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
    if (!stream_) fail_errno(path_, "write");
    return;
  }
  FileDescriptor existing(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  if (!existing && errno != ENOENT) fail_errno(path_, "write");
  if (existing && !fs::is_regular_file(path_)) {
    stream_ = std::move(existing);
  } else {
    const AtomicFile trial(path_);
  }
}

bool OutputFile::is_terminal() const { return ::isatty(stream_.get()) != 0; }

void OutputFile::write(std::string_view text) {
  if (stream_) {
    write_all(stream_.get(), std::as_bytes(std::span(text)), path_);
  } else {
    pending_ += text;
  }
}

void OutputFile::commit() {
  if (stream_) return;
  const fs::file_status replaced = fs::status(path_);
  AtomicFile file(path_);
  file.write(pending_);
  file.commit();
  // A private file stays private. File systems without modes refuse this, and lose nothing by it.
  std::error_code no_modes;
  if (fs::exists(replaced)) fs::permissions(path_, replaced.permissions(), no_modes);
}

}  // namespace hearth::cli
