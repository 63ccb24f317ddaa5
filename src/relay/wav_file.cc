#include "relay/wav_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "base/atomic_file.h"
#include "base/fail.h"
#include "media/audio_source.h"

namespace hearth::relay {
namespace {

constexpr const char* kPurpose = "the audio for whisper-server";
constexpr std::uint32_t kBytesPerSecond = media::kSampleRate * sizeof(std::int16_t);

constexpr std::uint32_t tag(std::string_view letters) {
  return std::bit_cast<std::uint32_t>(std::array{letters[0], letters[1], letters[2], letters[3]});
}

}  // namespace

WavFile::WavFile() : file_(temporary_file(kPurpose)) { write_header(); }

void WavFile::write_header() const {
  constexpr std::uint32_t kMonoIntegers = 0x0001'0001;
  constexpr std::uint32_t kSixteenBits = 0x0010'0002;
  const auto header =
      std::to_array<std::uint32_t>({tag("RIFF"), bytes_ + 36, tag("WAVE"), tag("fmt "), 16, kMonoIntegers,
                                    media::kSampleRate, kBytesPerSecond, kSixteenBits, tag("data"), bytes_});
  ::lseek(file_.get(), 0, SEEK_SET);
  write_all(file_.get(), std::as_bytes(std::span(header)), kPurpose);
  ::lseek(file_.get(), 0, SEEK_END);
}

void WavFile::append(std::span<const float> samples) {
  constexpr std::uint32_t kMaxHours = 36;
  if (bytes_ + samples.size() * sizeof(std::int16_t) > kMaxHours * 3600 * kBytesPerSecond)
    fail<OptionError>("whisper-server takes at most {} hours of audio", kMaxHours);
  std::vector<std::int16_t> integers(samples.size());
  std::ranges::transform(samples, integers.begin(), [](float sample) {
    return static_cast<std::int16_t>(std::lrint(std::clamp(sample * 32768, -32768.F, 32767.F)));
  });
  write_all(file_.get(), std::as_bytes(std::span(integers)), kPurpose);
  bytes_ += std::span(integers).size_bytes();
  write_header();
}

double WavFile::seconds() const { return static_cast<double>(bytes_) / kBytesPerSecond; }

std::string WavFile::path() const { return std::format("/proc/self/fd/{}", file_.get()); }

}  // namespace hearth::relay
