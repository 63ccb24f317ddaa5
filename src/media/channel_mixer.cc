#include "media/channel_mixer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "media/audio_source.h"

namespace hearth::media {

ChannelMixer::ChannelMixer(std::vector<float> weights)
    : weights_(std::move(weights)), covariances_(weights_.size() * weights_.size()), block_(weights_.size() * kBlock) {
  const float total = std::reduce(weights_.begin(), weights_.end());
  for (float& weight : weights_) weight /= total;
}

void ChannelMixer::mix(std::span<float* const> planes, std::span<float> mono) {
  const bool has_several = std::ranges::count(weights_, 0.F) + 1 < std::ssize(weights_);
  std::ranges::fill(mono, 0.F);
  for (std::size_t first = 0, count = 0; first < mono.size(); first += count) {
    count = std::min(mono.size() - first, kBlock - filled_);
    for (std::size_t channel = 0; channel < planes.size(); ++channel) {
      const float weight = weights_[channel];
      for (std::size_t at = first; at < first + count; ++at) mono[at] += weight * planes[channel][at];
      std::copy_n(planes[channel] + first, count, &block_[channel * kBlock + filled_]);
    }
    filled_ = (filled_ + count) % kBlock;
    if (filled_ == 0 && has_several) follow_polarity();
  }
}

void ChannelMixer::follow_polarity() {
  // Spaced microphones are out of phase at some pitches, so only a near copy counts as inverted.
  constexpr double kInverted = -0.7;
  constexpr double kUpright = 0;
  // A few samples correlate by chance, so every channel's power counts as at least this much more.
  constexpr double kPowerFloor = 1e-7;
  const std::size_t channels = weights_.size();
  const auto covariance = [&](std::size_t a, std::size_t b) -> double& {
    return covariances_[std::max(a, b) * channels + std::min(a, b)];
  };
  const double decay = std::exp(-static_cast<double>(kBlock) / kSampleRate);
  for (std::size_t a = 0; a < channels; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      // Differences between samples leave out hum and offsets, which say nothing about a voice's polarity.
      float sum = 0;
      const float* x = &block_[a * kBlock];
      const float* y = &block_[b * kBlock];
      for (std::size_t at = 1; at < kBlock; at += 3) sum += (x[at] - x[at - 1]) * (y[at] - y[at - 1]);
      covariance(a, b) = covariance(a, b) * decay + sum;
    }
  }
  const std::size_t loudest = std::ranges::max(std::views::iota(std::size_t{0}, channels), {},
                                               [&](std::size_t channel) { return covariance(channel, channel); });
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const double correlation = covariance(channel, loudest) / std::sqrt((covariance(channel, channel) + kPowerFloor) *
                                                                        (covariance(loudest, loudest) + kPowerFloor));
    if (correlation < kInverted) weights_[channel] = std::copysign(weights_[channel], -weights_[loudest]);
    if (correlation > kUpright) weights_[channel] = std::copysign(weights_[channel], weights_[loudest]);
  }
}

}  // namespace hearth::media
