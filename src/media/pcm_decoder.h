#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "media/audio_source.h"

namespace hearth::media {

constexpr int kMinPcmRate = 1000;
constexpr int kMaxPcmRate = 768000;
constexpr int kMaxPcmChannels = 64;

struct PcmFormat {
  enum class Coding { linear, mu_law, a_law };

  int rate = kSampleRate;
  /// Bytes in a sample, from 1 to 4. As in a WAV file, one is unsigned and more are signed and little-endian.
  int width = 2;
  int channels = 1;
  Coding coding = Coding::linear;

  bool operator==(const PcmFormat&) const = default;
};

/// Turns a stream of raw audio into mono samples at kSampleRate. It may be cut anywhere, and its format may change.
class PcmDecoder {
 public:
  PcmDecoder();
  ~PcmDecoder();

  std::vector<float> decode(std::string_view bytes, const PcmFormat& format = {});
  /// For bytes that may hold hours, which as samples all at once would be large.
  void decode_in_pieces(std::string_view bytes, const PcmFormat& format,
                        const std::function<void(std::span<const float>)>& take);
  /// What the resampler still holds. The next bytes start a new stream.
  std::vector<float> flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hearth::media
