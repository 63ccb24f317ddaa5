#pragma once

#include <span>
#include <vector>

namespace hearth::media {

/// Mixes channels to mono so that none is lost. A channel that is the inverse of a louder one, as a miswired cable
/// makes it, would cancel that one, and is turned over first.
class ChannelMixer {
 public:
  /// One weight for each channel. They are scaled to a sum of 1.
  explicit ChannelMixer(std::vector<float> weights);

  /// `planes` holds `mono.size()` samples of each channel.
  void mix(std::span<float* const> planes, std::span<float> mono);

 private:
  /// Polarity is judged after each 20 ms, so the mix does not depend on how the stream is divided.
  static constexpr std::size_t kBlock = 320;

  void follow_polarity();

  /// Negative for a channel that is turned over.
  std::vector<float> weights_;
  /// [channel][channel]: sums of products over the last second or so.
  std::vector<double> covariances_;
  /// [channel][kBlock], of which the first `filled_` are the present block's.
  std::vector<float> block_;
  std::size_t filled_ = 0;
};

}  // namespace hearth::media
