#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "media/open_file.h"

namespace hearth::media {

constexpr int kReadBlockSize = 1 << 16;

/// The bytes of a file or a pipe. A pipe's can be read only in order, unless they are kept.
class ByteSource {
 public:
  explicit ByteSource(OpenFile file);

  /// What to call it in a message.
  const std::string& name() const { return name_; }
  /// The first bytes, enough for a container's header.
  std::string_view head() const { return head_; }
  bool is_seekable() const { return is_seekable_; }
  /// For a pipe, known only once it has ended.
  std::optional<std::uint64_t> size() const { return size_; }

  /// Fewer than `count` only at the end, or after a failure. They last until the next call. FFmpeg calls this, so it
  /// does not throw.
  std::string_view read(std::uint64_t offset, std::size_t count) noexcept;
  bool has_failed() const { return failure_ != nullptr; }
  /// Fails if a read has. FFmpeg's demuxers often report that as the end of the file.
  void check_reads() const;

  /// A pipe's first bytes stay in memory until this says whether it will be read again. If so, all go to a temporary
  /// file as they are read.
  void keep_for_rereading(bool keep);
  /// Makes a pipe that was kept seekable, by reading it to its end.
  void make_seekable();

 private:
  void append_from_file(std::size_t count);

  std::string name_;
  FileDescriptor file_;
  std::string head_;
  bool is_seekable_ = false;
  std::optional<std::uint64_t> size_;
  /// The bytes that were last read, from `window_start_` on.
  std::string window_;
  std::uint64_t window_start_ = 0;
  bool holds_all_ = true;
  FileDescriptor copy_;
  std::exception_ptr failure_;
};

}  // namespace hearth::media
