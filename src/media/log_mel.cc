#include "media/log_mel.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/fail.h"
#include "media/power_spectrum.h"

namespace hearth::media {
namespace {

/// A frame is centred on its time, so the first one starts this many samples before the audio.
constexpr int kLead = kWindowLength / 2;
constexpr std::int64_t kFramesAlwaysRead = 30 * kSampleRate / kHopLength;
constexpr std::int64_t kFramesPerRead = 500;

constexpr float kMinEnergy = 1e-10F;
constexpr float kDecadesKept = 8;

int whole_lanes(int frames) { return (frames + kLanes - 1) / kLanes * kLanes; }

}  // namespace

LogMelStream::LogMelStream(AudioSource& source, int bands)
    : source_(source),
      bands_(bands),
      filters_(MelFilters::shared(bands, kWindowLength)),
      samples_(kLead),
      loudest_(std::numeric_limits<float>::lowest()) {
  logs_.reserve((kFramesAlwaysRead + kFramesPerRead) * bands);
}

int LogMelStream::window(std::int64_t first_frame, int frames, std::span<float> features) {
  if (first_frame < last_window_start_)
    fail("log-mel cannot go back from frame {} to {}", last_window_start_, first_frame);
  if (frames < 0 || features.size() < static_cast<std::size_t>(frames) * bands_) {
    fail("log-mel cannot fit {} frames of {} bands in {} values", frames, bands_, features.size());
  }
  last_window_start_ = first_frame;

  const std::int64_t end = std::max(first_frame + frames, kFramesAlwaysRead);
  drop_frames_before(first_frame);
  while (next_frame_ < end && !ended_) {
    advance(whole_lanes(static_cast<int>(std::min(end - next_frame_, kFramesPerRead))));
    drop_frames_before(first_frame);
  }

  const auto real = static_cast<int>(std::clamp<std::int64_t>(samples_read_ / kHopLength - first_frame, 0, frames));
  const float floor = loudest_ - kDecadesKept;
  const auto padding = std::transform(logs_.begin(), logs_.begin() + real * bands_, features.begin(),
                                      [floor](float log) { return (std::max(log, floor) + 4) / 4; });
  std::fill_n(padding, (frames - real) * bands_, 0.0F);
  return real;
}

void LogMelStream::advance(int frames) {
  read_samples((frames - 1) * kHopLength + kWindowLength);
  if (ended_) {
    // Zeros follow the audio. The frames past its end that still overlap it count towards the loudest value.
    frames = whole_lanes(static_cast<int>(samples_.size() / kHopLength) + 1);
    samples_.resize(frames * kHopLength + kWindowLength);
  }
  if (next_frame_ == 0) std::reverse_copy(&samples_[kLead + 1], &samples_[2 * kLead + 1], samples_.begin());
  for (int frame = 0; frame < frames; frame += kLanes) {
    append_frames(std::span(samples_).subspan(frame * kHopLength).first<kLanesSpan>());
  }
  samples_.erase(samples_.begin(), samples_.begin() + frames * kHopLength);
}

void LogMelStream::read_samples(std::size_t total) {
  const std::size_t held = samples_.size();
  samples_.resize(total);
  const std::size_t count = source_.read(std::span(samples_).subspan(held));
  samples_.resize(held + count);
  samples_read_ += count;
  ended_ = samples_.size() < total;
  for (float& sample : std::span(samples_).subspan(held)) sample = finite_sample(sample);
}

void LogMelStream::append_frames(std::span<const float, kLanesSpan> samples) {
  static const FrameWindow hann = hann_window(kWindowLength);
  const auto power = power_spectra<kWindowLength>(samples, hann);
  logs_.resize(logs_.size() + kLanes * bands_);
  const std::span<float> values = std::span(logs_).last(kLanes * bands_);
  for (int band = 0; band < bands_; ++band) {
    const Lanes energy = filters_.energy(band, power);
    for (int lane = 0; lane < kLanes; ++lane) values[lane * bands_ + band] = std::max(energy[lane], kMinEnergy);
  }
  // std::log is several times faster than std::log10.
  for (float& value : values) value = std::log(value) * std::numbers::log10e_v<float>;
  loudest_ = std::max(loudest_, std::ranges::max(values));
  next_frame_ += kLanes;
}

void LogMelStream::drop_frames_before(std::int64_t frame) {
  const std::int64_t count = std::min(frame, next_frame_) - first_kept_frame_;
  logs_.erase(logs_.begin(), logs_.begin() + count * bands_);
  first_kept_frame_ += count;
}

int log_mel(std::span<const float> samples, int bands, std::span<float> features) {
  AudioSamples source(samples);
  LogMelStream stream(source, bands);
  return stream.window(0, static_cast<int>(features.size() / bands), features);
}

}  // namespace hearth::media
