#include "media/audio_file.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/fail.h"
#include "media/demuxer.h"
#include "media/ffmpeg.h"
#include "media/resampler.h"

namespace hearth::media {
namespace {

// A file fails when it has more damaged packets than both of these allow. Tags and cut frames account for a few.
constexpr int kHarmlessDamagedPackets = 8;
constexpr double kHarmlessDamagedShare = 0.1;

Owned<AVCodecContext> open_decoder(const Demuxer& demuxer) {
  const AVCodecParameters& parameters = *demuxer.stream().codecpar;
  const AVCodec* codec = avcodec_find_decoder(parameters.codec_id);
  if (codec == nullptr)
    fail("{}: no decoder for its audio ({})", demuxer.name(), avcodec_get_name(parameters.codec_id));
  Owned<AVCodecContext> decoder = own(avcodec_alloc_context3(codec));
  decoder->pkt_timebase = demuxer.stream().time_base;
  int status = avcodec_parameters_to_context(decoder.get(), &parameters);
  if (status >= 0) status = avcodec_open2(decoder.get(), codec, nullptr);
  if (status < 0) fail("{}: cannot decode its {} audio: {}", demuxer.name(), codec->name, ffmpeg_message(status));
  return decoder;
}

class AudioFile final : public AudioSource {
 public:
  explicit AudioFile(OpenFile file)
      : demuxer_(std::move(file)), decoder_(open_decoder(demuxer_)), resampler_(demuxer_.name()) {
    while (seconds_ == 0 && !ended_) decode_packet();
    if (seconds_ == 0) demuxer_.fail_unreadable();
  }

  std::size_t read(std::span<float> samples) override {
    std::size_t done = 0;
    while (true) {
      const std::size_t count = std::min(samples.size() - done, decoded_.size() - taken_);
      std::copy_n(decoded_.begin() + taken_, count, samples.begin() + done);
      taken_ += count;
      done += count;
      if (done == samples.size()) return done;
      if (ended_) break;
      decoded_.clear();
      taken_ = 0;
      decode_packet();
    }
    demuxer_.check_complete(seconds_);
    if (damaged_packets_ > kHarmlessDamagedPackets && damaged_packets_ > kHarmlessDamagedShare * packets_) {
      fail("{}: damaged: {} of its {} audio packets cannot be decoded", demuxer_.name(), damaged_packets_, packets_);
    }
    return done;
  }

  std::string name() const override { return demuxer_.name(); }
  std::optional<double> expected_seconds() const override { return demuxer_.expected_seconds(); }

 private:
  void decode_packet() {
    ended_ = !demuxer_.read(*packet_);
    ++packets_;
    int status = avcodec_send_packet(decoder_.get(), ended_ ? nullptr : packet_.get());
    bool damaged = status < 0;
    // After an error, the rest of the packet must still be drained before the decoder takes another.
    for (int errors = 0; errors < kHarmlessDamagedPackets;) {
      status = avcodec_receive_frame(decoder_.get(), frame_.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
      if (status < 0) {
        damaged = true;
        ++errors;
      } else {
        append_frame();
      }
    }
    if (damaged) note_damage();
    if (ended_) resampler_.flush(decoded_);
  }

  void append_frame() {
    // Silence stands in for lost packets, so that later times stay right. Junk at either end adds none.
    if (lost_seconds_ > 0 && seconds_ > 0) {
      decoded_.resize(decoded_.size() + std::lround(lost_seconds_ * kSampleRate));
      seconds_ += lost_seconds_;
    }
    lost_seconds_ = 0;
    resampler_.append(*frame_, decoded_);
    seconds_ += static_cast<double>(frame_->nb_samples) / frame_->sample_rate;
  }

  void note_damage() {
    constexpr double kLongestGap = 30;  // Bounds the memory that false durations can claim.
    ++damaged_packets_;
    lost_seconds_ = std::min(lost_seconds_ + packet_->duration * av_q2d(demuxer_.stream().time_base), kLongestGap);
  }

  Demuxer demuxer_;
  Owned<AVCodecContext> decoder_;
  Resampler resampler_;
  Owned<AVPacket> packet_ = own(av_packet_alloc());
  Owned<AVFrame> frame_ = own(av_frame_alloc());
  std::vector<float> decoded_;
  std::size_t taken_ = 0;
  bool ended_ = false;
  double seconds_ = 0;
  double lost_seconds_ = 0;
  std::int64_t packets_ = 0;
  std::int64_t damaged_packets_ = 0;
};

}  // namespace

std::unique_ptr<AudioSource> open_audio_file(const std::filesystem::path& path) {
  OpenFile file{FileDescriptor(), path == "-" ? "standard input" : path};
  file.descriptor = FileDescriptor(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.descriptor) fail_errno(file.name, "open");
  return open_audio_file(std::move(file));
}

std::unique_ptr<AudioSource> open_audio_file(OpenFile file) { return std::make_unique<AudioFile>(std::move(file)); }

}  // namespace hearth::media
