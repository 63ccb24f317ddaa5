#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "media/audio_source.h"
#include "media/mel_filters.h"

namespace hearth::media {

/// Whisper's input features for a recording of any length, in bounded memory.
///
/// Whisper raises quiet values to a floor set by the loudest value of the whole file. A stream can only use the
/// loudest so far; it always reads the first 30 s, so up to that length the two are the same.
class LogMelStream {
 public:
  LogMelStream(AudioSource& source, int bands);

  /// Writes `frames` rows of `bands` features. Returns how many rows lie within the audio; the others are zeros.
  /// `first_frame` never decreases from one call to the next.
  int window(std::int64_t first_frame, int frames, std::span<float> features);

  /// Runs ahead of the last window, and is the recording's length once a window has come back short.
  double seconds_read() const { return static_cast<double>(samples_read_) / kSampleRate; }

 private:
  void advance(int frames);
  void read_samples(std::size_t total);
  void append_frames(std::span<const float, kLanesSpan> samples);
  void drop_frames_before(std::int64_t frame);

  AudioSource& source_;
  int bands_;
  const MelFilters& filters_;

  /// Starts with the first sample of frame `next_frame_`.
  std::vector<float> samples_;
  std::int64_t samples_read_ = 0;
  bool ended_ = false;

  /// The log10 energies of the frames from `first_kept_frame_` up to `next_frame_`.
  std::vector<float> logs_;
  std::int64_t first_kept_frame_ = 0;
  std::int64_t next_frame_ = 0;
  std::int64_t last_window_start_ = 0;
  float loudest_;
};

/// The first window of a clip in memory, with as many frames as `features` has room for.
int log_mel(std::span<const float> samples, int bands, std::span<float> features);

}  // namespace hearth::media
