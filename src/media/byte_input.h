#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "media/byte_source.h"
#include "media/ffmpeg.h"
#include "media/ogg_links.h"

namespace hearth::media {

/// A ByteSource as FFmpeg reads it. FFmpeg never sees the path, so it cannot take it for a URL or a pattern.
class ByteInput {
 public:
  explicit ByteInput(ByteSource& source);
  ByteInput(const ByteInput&) = delete;
  ByteInput& operator=(const ByteInput&) = delete;

  AVIOContext* io() const { return io_.get(); }
  /// Whether FFmpeg must ignore a WAV file's stated length, and read for as long as it is given bytes.
  bool overrides_length() const { return overrides_length_; }
  /// Whether samples were found after a WAV file's stated end, as a recorder leaves them when it crashes.
  bool has_stale_length() const { return has_stale_length_; }
  /// Whether io() ended only because a link of a chained Ogg file did.
  bool has_next_link() const { return is_at_next_link_; }
  /// Replaces io().
  void start_next_link();

 private:
  void open_io();
  bool is_chained();
  void judge_stated_end();
  int read(std::span<std::uint8_t> bytes);
  std::int64_t seek(std::int64_t offset, int whence);

  ByteSource& source_;
  std::uint64_t position_ = 0;
  /// A WAV file's, for as long as it may be true.
  std::optional<std::uint64_t> stated_end_;
  bool overrides_length_ = false;
  bool has_stale_length_ = false;
  std::optional<OggLinks> links_;
  bool is_at_next_link_ = false;
  Owned<AVIOContext> io_;
};

}  // namespace hearth::media
