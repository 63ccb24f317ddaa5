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

/// Where a stream's samples start, and what they are.
struct PcmStart {
  std::size_t offset = 0;
  PcmFormat format;
};

/// The bytes that find_pcm_start() should get, unless the stream is shorter.
constexpr std::size_t kPcmProbeBytes = 8192;
/// Raw audio has the default format, and a WAV file of integers the one that it states. Fails, with `name`, for any
/// other kind of file, which as raw audio would be noise.
PcmStart find_pcm_start(std::string_view head, std::string_view name);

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
