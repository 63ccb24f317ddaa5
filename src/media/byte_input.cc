#include "media/byte_input.h"

#include <sys/stat.h>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "media/container_header.h"

namespace hearth::media {
namespace {

constexpr int kBlockSize = 1 << 16;

}  // namespace

ByteInput::ByteInput(OpenFile file) : name_(file.name), file_(std::move(file.descriptor)) {
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0) fail_errno(name_, "open");
  if (S_ISDIR(status.st_mode)) fail("{}: is a folder, not a recording", name_);
  // Standard input may be a file of which an earlier program has read a part.
  seekable_ = S_ISREG(status.st_mode) && ::lseek(file_.get(), 0, SEEK_CUR) == 0;
  if (seekable_) size_ = status.st_size;

  head_.resize(kBlockSize);
  head_.resize(read_fully(head_));
  if (head_.empty()) fail("{}: is empty", name_);
  if (head_.size() < kBlockSize) size_ = head_.size();
  if (!seekable_ && has_trailing_index(head_)) move_to_temporary_file();

  const auto on_read = [](void* self, std::uint8_t* bytes, int size) {
    return static_cast<ByteInput*>(self)->read(std::span(bytes, size));
  };
  const auto on_seek = [](void* self, std::int64_t offset, int whence) {
    return static_cast<ByteInput*>(self)->seek(offset, whence);
  };
  auto* buffer = static_cast<unsigned char*>(av_malloc(kBlockSize));
  if (buffer == nullptr) throw std::bad_alloc();
  io_ = own(avio_alloc_context(buffer, kBlockSize, /*write_flag=*/0, this, on_read, /*write_packet=*/nullptr, on_seek));
  if (!seekable_) io_->seekable = 0;
}

void ByteInput::check_reads() const {
  if (read_error_ != 0) fail("{}: cannot read: {}", name_, std::generic_category().message(read_error_));
}

std::size_t ByteInput::read_fully(std::span<char> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = ::read(file_.get(), bytes.data() + done, bytes.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_errno(name_, "read");
    if (count > 0) done += count;
  }
  return done;
}

void ByteInput::move_to_temporary_file() {
  FileDescriptor copy = temporary_file(name_);
  const std::string label = name_ + " (its temporary copy)";

  size_ = 0;
  for (std::string block = head_; !block.empty(); block.resize(read_fully(block))) {
    write_all(copy.get(), std::as_bytes(std::span(block)), label);
    *size_ += block.size();
  }
  file_ = std::move(copy);
  seekable_ = true;
}

int ByteInput::read(std::span<std::uint8_t> bytes) {
  ssize_t count = 0;
  if (position_ < head_.size()) {
    count = head_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), position_);
  } else if (!size_ || position_ < *size_) {
    do {
      count = seekable_ ? ::pread(file_.get(), bytes.data(), bytes.size(), position_)
                        : ::read(file_.get(), bytes.data(), bytes.size());
    } while (count < 0 && errno == EINTR);
    if (count == 0) size_ = position_;
  }
  if (count < 0) {
    read_error_ = errno;
    return AVERROR(read_error_);
  }
  position_ += count;
  return count == 0 ? AVERROR_EOF : static_cast<int>(count);
}

std::int64_t ByteInput::seek(std::int64_t offset, int whence) {
  // 0 is how FFmpeg's own pipes say "unknown". Given an error instead, it discards the length in an MP3's header.
  if (whence == AVSEEK_SIZE) return seekable_ ? *size_ : 0;
  if (!seekable_) return AVERROR(ESPIPE);
  // FFmpeg turns relative seeks into absolute ones before it calls.
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  position_ = offset;
  return offset;
}

}  // namespace hearth::media
