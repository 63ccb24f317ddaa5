#include "media/byte_source.h"

#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "media/container_header.h"

namespace hearth::media {
namespace {

/// FFmpeg looks at 5 MB to find the tracks, but reads on for as long as it has found none with audio.
constexpr std::size_t kMaxHeldBytes = 32 << 20;

}  // namespace

ByteSource::ByteSource(OpenFile file) : name_(file.name), file_(std::move(file.descriptor)) {
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0) fail_errno(name_, "open");
  if (S_ISDIR(status.st_mode)) fail("{}: is a folder, not a recording", name_);
  // Standard input may be a file of which an earlier program has read a part.
  is_seekable_ = S_ISREG(status.st_mode) && ::lseek(file_.get(), 0, SEEK_CUR) == 0;
  if (is_seekable_) size_ = status.st_size;

  head_ = read(0, kReadBlockSize);
  check_reads();
  if (head_.empty()) fail("{}: is empty", name_);
  if (has_trailing_index(head_)) make_seekable();
}

void ByteSource::check_reads() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::string_view ByteSource::read(std::uint64_t offset, std::size_t count) noexcept try {
  if (is_seekable_) {
    window_.clear();
    window_start_ = offset;
  } else if (!holds_all_) {
    window_.erase(0, offset - window_start_);
    window_start_ = offset;
  } else if (window_.size() > kMaxHeldBytes) {
    keep_for_rereading(true);
  }
  const std::size_t skipped = offset - window_start_;
  if (skipped + count > window_.size()) append_from_file(skipped + count - window_.size());
  return std::string_view(window_).substr(std::min(skipped, window_.size()), count);
} catch (...) {
  failure_ = std::current_exception();
  return {};
}

void ByteSource::append_from_file(std::size_t count) {
  const std::size_t first = window_.size();
  std::size_t done = first;
  window_.resize(first + count);
  while (done < window_.size() && (!size_ || window_start_ + done < *size_)) {
    const ssize_t found = is_seekable_
                              ? ::pread(file_.get(), &window_[done], window_.size() - done, window_start_ + done)
                              : ::read(file_.get(), &window_[done], window_.size() - done);
    if (found < 0 && errno != EINTR) fail_errno(name_, "read");
    if (found == 0) size_ = window_start_ + done;
    if (found > 0) done += found;
  }
  window_.resize(done);
  if (copy_) write_all(copy_.get(), std::as_bytes(std::span(window_).subspan(first)), name_ + " (its temporary copy)");
}

void ByteSource::keep_for_rereading(bool keep) {
  if (!keep) copy_ = FileDescriptor();
  if (is_seekable_ || !std::exchange(holds_all_, false) || !keep) return;
  copy_ = temporary_file(name_);
  write_all(copy_.get(), std::as_bytes(std::span(window_)), name_ + " (its temporary copy)");
}

void ByteSource::make_seekable() {
  if (is_seekable_) return;
  keep_for_rereading(true);
  if (!copy_) fail<std::logic_error>("{}: a pipe was not kept for another reading", name_);
  while (!size_) {
    read(window_start_ + window_.size(), kReadBlockSize);
    check_reads();
  }
  file_ = std::exchange(copy_, FileDescriptor());
  is_seekable_ = true;
}

}  // namespace hearth::media
