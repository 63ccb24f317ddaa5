#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "media/byte_input.h"
#include "media/ffmpeg.h"

namespace hearth::media {

/// The packets of a file's main audio stream.
class Demuxer {
 public:
  explicit Demuxer(OpenFile file);

  const std::string& name() const { return input_.name(); }
  const AVStream& stream() const { return *stream_; }
  std::optional<double> expected_seconds() const;

  /// False at the end.
  bool read(AVPacket& packet);
  /// After the last packet: fails if the file ended early. `seconds` is how much audio was decoded.
  void check_complete(double seconds) const;
  /// For a file in which nothing turned out to be readable.
  [[noreturn]] void fail_unreadable() const;

 private:
  void open_container();
  /// `names` are FFmpeg's, with commas between them.
  bool is_format(const char* names) const;
  bool lacks_bytes() const;
  bool lacks_time(double seconds) const;

  ByteInput input_;
  const AVInputFormat* kind_ = nullptr;
  int probe_score_ = 0;
  Owned<AVFormatContext> format_;
  AVStream* stream_ = nullptr;
  /// From a header that counts the samples; never an estimate.
  std::optional<double> stated_seconds_;
  double last_packet_end_ = 0;
  std::int64_t packet_bytes_ = 0;
  /// FFmpeg's status, if it could not get past some damage.
  int stuck_on_ = 0;
};

}  // namespace hearth::media
