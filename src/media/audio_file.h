#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "hearth/error.h"
#include "media/audio_source.h"
#include "media/open_file.h"
#include "media/track.h"

namespace hearth::media {

class ByteSource;
class Demuxer;

/// A file lacks the track, the channel or the separate speakers that were asked for.
class NoSuchAudio : public Error {
 public:
  using Error::Error;
};

/// Indices, from 0.
struct AudioChoice {
  int track = 0;
  /// Without one, the track's channels are mixed.
  std::optional<int> channel;
};

/// Any audio or video that FFmpeg reads, decoded as a stream. Errors name the file. That it is truncated or badly
/// damaged shows only at its end, so AudioSource::read() throws those.
class AudioFile {
 public:
  /// `path` may be a pipe, and "-" is standard input.
  explicit AudioFile(const std::filesystem::path& path);
  explicit AudioFile(OpenFile file);
  AudioFile(const AudioFile&) = delete;
  virtual ~AudioFile();

  const std::string& name() const;
  /// Never empty.
  const std::vector<Track>& tracks() const { return tracks_; }
  /// The length that the file claims.
  std::optional<double> expected_seconds() const { return expected_seconds_; }

  /// Call it before the first open() if there may be a second. A pipe is then copied to a temporary file as it is read.
  void allow_rereading() { may_reread_ = true; }
  /// Starts at the player's 0:00. A source that was opened earlier must not be read any more.
  virtual std::unique_ptr<AudioSource> open(const AudioChoice& choice);

 private:
  std::shared_ptr<ByteSource> bytes_;
  /// The one that found the tracks, until it is used.
  std::unique_ptr<Demuxer> demuxer_;
  std::vector<Track> tracks_;
  std::optional<double> expected_seconds_;
  bool may_reread_ = false;
};

/// The first track, with its channels mixed.
std::unique_ptr<AudioSource> open_audio_file(const std::filesystem::path& path);

}  // namespace hearth::media
