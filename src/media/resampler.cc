#include "media/resampler.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/fail.h"
#include "media/audio_source.h"

namespace hearth::media {
namespace {

/// Null if FFmpeg cannot do it. The channels stay apart.
Owned<SwrContext> make_context(const AVFrame& frame) {
  const AVChannelLayout layout{.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = frame.ch_layout.nb_channels};
  SwrContext* allocated = nullptr;
  if (swr_alloc_set_opts2(&allocated, &layout, AV_SAMPLE_FMT_FLTP, kSampleRate, &layout,
                          static_cast<AVSampleFormat>(frame.format), frame.sample_rate, 0, nullptr) < 0) {
    return nullptr;
  }
  Owned<SwrContext> context(allocated);
  return swr_init(allocated) < 0 ? nullptr : std::move(context);
}

/// The usual downmix, in which dialogue is in the centre. That leaves out the subwoofer's channel, but a recorder with
/// six or eight microphones has a voice there.
float loudspeaker_weight(AVChannel position) {
  if (position == AV_CHAN_FRONT_CENTER) return 1;
  return position == AV_CHAN_FRONT_LEFT || position == AV_CHAN_FRONT_RIGHT ? 0.7071F : 0.5F;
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
  context_ = make_context(frame);
  if (!context_) fail("{}: cannot convert audio of {} channels at {} Hz", name_, channels, frame.sample_rate);
  std::vector<float> weights(channels, only_ ? 0 : 1);
  if (only_) {
    // A broadcast may fall back to fewer channels for a while.
    weights[std::min(*only_, channels - 1)] = 1;
  } else if (channels_ == Channels::loudspeakers) {
    for (int channel = 0; channel < channels; ++channel)
      weights[channel] = loudspeaker_weight(av_channel_layout_channel_from_index(&frame.ch_layout, channel));
  }
  mixer_ = ChannelMixer(std::move(weights));

  expected_->sample_rate = frame.sample_rate;
  expected_->format = frame.format;
  if (av_channel_layout_copy(&expected_->ch_layout, &frame.ch_layout) < 0) throw std::bad_alloc();
}

void Resampler::convert(const std::uint8_t* const* planes, int count, std::vector<float>& samples) {
  const int room = swr_get_out_samples(context_.get(), count);
  if (room < 0) fail("{}: cannot resample: {}", name_, ffmpeg_message(room));
  std::vector<float*> outputs(expected_->ch_layout.nb_channels);
  resampled_.resize(outputs.size() * room + 1);  // Never empty: a null output would mean "buffer the input".
  for (std::size_t channel = 0; channel < outputs.size(); ++channel) outputs[channel] = &resampled_[channel * room];
  const int written =
      swr_convert(context_.get(), reinterpret_cast<std::uint8_t**>(outputs.data()), room, planes, count);
  if (written < 0) fail("{}: cannot resample: {}", name_, ffmpeg_message(written));
  for (float& sample : resampled_) sample = std::isfinite(sample) ? std::clamp(sample, -1.0F, 1.0F) : 0;
  samples.resize(samples.size() + written);
  mixer_.mix(outputs, std::span(samples).last(written));
}

}  // namespace hearth::media
