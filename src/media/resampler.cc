#include "media/resampler.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/fail.h"
#include "media/audio_source.h"

namespace hearth::media {
namespace {

/// Null if FFmpeg cannot do it. Without `weights`, it mixes the channels by their positions.
Owned<SwrContext> make_context(const AVFrame& frame, const AVChannelLayout& layout, std::span<const double> weights) {
  AVChannelLayout mono{};
  av_channel_layout_default(&mono, 1);
  SwrContext* allocated = nullptr;
  if (swr_alloc_set_opts2(&allocated, &mono, AV_SAMPLE_FMT_FLT, kSampleRate, &layout,
                          static_cast<AVSampleFormat>(frame.format), frame.sample_rate, 0, nullptr) < 0) {
    return nullptr;
  }
  Owned<SwrContext> context(allocated);
  // FFmpeg normalises the mix only for integer output, which is what Whisper was trained on.
  if (av_opt_set_double(allocated, "rematrix_maxval", 1, 0) < 0) return nullptr;
  if (!weights.empty() && swr_set_matrix(allocated, weights.data(), static_cast<int>(weights.size())) < 0)
    return nullptr;
  if (swr_init(allocated) < 0) return nullptr;
  return context;
}

}  // namespace

void Resampler::append(const AVFrame& frame, std::vector<float>& samples) {
  if (!context_ || frame.sample_rate != expected_->sample_rate || frame.format != expected_->format ||
      av_channel_layout_compare(&frame.ch_layout, &expected_->ch_layout) != 0) {
    flush(samples);
    configure(frame);
  }
  convert(frame.extended_data, frame.nb_samples, samples);
}

void Resampler::flush(std::vector<float>& samples) {
  if (context_) convert(nullptr, 0, samples);
  context_.reset();
}

void Resampler::configure(const AVFrame& frame) {
  const int channels = frame.ch_layout.nb_channels;
  AVChannelLayout usual{};
  av_channel_layout_default(&usual, channels);
  const bool positioned = channels > 1 && frame.ch_layout.order != AV_CHANNEL_ORDER_UNSPEC;
  if (channels_ == Channels::loudspeakers) context_ = make_context(frame, positioned ? frame.ch_layout : usual, {});
  // Channels that are not loudspeakers, as from an array of microphones, count equally.
  if (!context_) context_ = make_context(frame, usual, std::vector(channels, 1.0 / channels));
  if (!context_) fail("{}: cannot convert audio of {} channels at {} Hz", name_, channels, frame.sample_rate);

  expected_->sample_rate = frame.sample_rate;
  expected_->format = frame.format;
  if (av_channel_layout_copy(&expected_->ch_layout, &frame.ch_layout) < 0) throw std::bad_alloc();
}

void Resampler::convert(const std::uint8_t* const* planes, int count, std::vector<float>& samples) {
  const std::size_t start = samples.size();
  const int room = swr_get_out_samples(context_.get(), count);
  if (room < 0) fail("{}: cannot resample: {}", name_, ffmpeg_message(room));
  samples.resize(start + room + 1);  // Never empty: a null output would mean "buffer the input".
  auto* output = reinterpret_cast<std::uint8_t*>(samples.data() + start);
  const int written = swr_convert(context_.get(), &output, room, planes, count);
  if (written < 0) fail("{}: cannot resample: {}", name_, ffmpeg_message(written));
  samples.resize(start + written);
  for (float& sample : std::span(samples).subspan(start)) {
    sample = std::isfinite(sample) ? std::clamp(sample, -1.0F, 1.0F) : 0;
  }
}

}  // namespace hearth::media
