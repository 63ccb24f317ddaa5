#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "media/byte_input.h"
#include "media/ffmpeg.h"
#include "media/player_clock.h"
#include "media/track.h"

namespace hearth::media {

/// A file's audio tracks, and the packets of one of them.
class Demuxer {
 public:
  /// Reads from the first byte. `source` must outlive it.
  explicit Demuxer(ByteSource& source);

  const std::string& name() const { return source_.name(); }
  /// Never empty.
  std::vector<Track> tracks() const;
  /// Call it once, before the rest, with an index into tracks().
  void select(int track);

  const AVStream& stream() const { return *stream_; }
  std::optional<double> expected_seconds() const;
  PlayerClock::Container clock() const;

  /// False at the end.
  bool read(AVPacket& packet);
  /// Seconds of video that were passed over so far. Known only where the clock may jump.
  double picture_time() const { return picture_time_; }
  /// False for a bare stream of frames, whose timestamps FFmpeg makes up from the first frame's sample rate.
  bool has_timestamps() const {
    return clock().may_jump || (kind_->flags & (AVFMT_GENERIC_INDEX | AVFMT_NOTIMESTAMPS)) == 0;
  }
  /// After the last packet: goes on with the next link of a chained Ogg file, which has a stream() of its own.
  bool start_next_link();

  // After the last packet. `seconds` is how much audio was decoded.

  /// Fails if the file ended early.
  void check_complete(double seconds) const;
  /// What the listener should know about a file that goes on past its stated end. Otherwise empty.
  std::string length_warning(double seconds) const;

  /// For a file in which nothing turned out to be readable.
  [[noreturn]] void fail_unreadable() const;

 private:
  void open_container();
  void find_tracks();
  std::vector<AVStream*> audio_streams() const;
  void note_picture(const AVPacket& packet);
  /// `names` are FFmpeg's, with commas between them.
  bool is_format(const char* names) const;
  bool lacks_bytes() const;
  bool lacks_time(double seconds) const;

  ByteSource& source_;
  ByteInput input_;
  const AVInputFormat* kind_ = nullptr;
  int probe_score_ = 0;
  Owned<AVFormatContext> format_;
  int track_ = 0;
  AVStream* stream_ = nullptr;
  /// The packet that revealed a track which the container's header does not list.
  Owned<AVPacket> first_packet_;
  AVStream* picture_ = nullptr;
  std::optional<double> last_picture_;
  double picture_time_ = 0;
  /// From a header that counts the samples; never an estimate.
  std::optional<double> stated_seconds_;
  double last_packet_end_ = 0;
  std::int64_t packet_bytes_ = 0;
  /// FFmpeg's status, if it could not get past some damage.
  int stuck_on_ = 0;
};

}  // namespace hearth::media
