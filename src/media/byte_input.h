#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "media/ffmpeg.h"
#include "media/open_file.h"

namespace hearth::media {

/// A file or pipe as FFmpeg reads it. FFmpeg never sees the path, so it cannot take it for a URL or a pattern.
class ByteInput {
 public:
  explicit ByteInput(OpenFile file);
  ByteInput(const ByteInput&) = delete;
  ByteInput& operator=(const ByteInput&) = delete;

  /// What to call it in a message.
  const std::string& name() const { return name_; }
  AVIOContext* io() const { return io_.get(); }
  /// The first bytes, enough for a container's header.
  std::string_view head() const { return head_; }
  /// For a pipe, known only once it has ended.
  std::optional<std::uint64_t> size() const { return size_; }
  /// Fails if a read has. FFmpeg's demuxers often report that as the end of the file.
  void check_reads() const;

 private:
  std::size_t read_fully(std::span<char> bytes);
  void move_to_temporary_file();
  int read(std::span<std::uint8_t> bytes);
  std::int64_t seek(std::int64_t offset, int whence);

  std::string name_;
  FileDescriptor file_;
  std::string head_;
  bool seekable_ = false;
  std::uint64_t position_ = 0;
  std::optional<std::uint64_t> size_;
  int read_error_ = 0;
  Owned<AVIOContext> io_;
};

}  // namespace hearth::media
