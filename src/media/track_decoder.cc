#include "media/track_decoder.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/fail.h"
#include "media/audio_file.h"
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

class TrackDecoder final : public AudioSource {
 public:
  TrackDecoder(std::shared_ptr<ByteSource> bytes, std::unique_ptr<Demuxer> demuxer, std::optional<int> channel)
      : bytes_(std::move(bytes)),
        demuxer_(std::move(demuxer)),
        decoder_(open_decoder(*demuxer_)),
        clock_(demuxer_->clock()),
        resampler_(demuxer_->name(), Resampler::Channels::loudspeakers, channel) {
    while (frames_ == 0 && !ended_) decode_packet();
    if (frames_ == 0) demuxer_->fail_unreadable();
    if (channel >= first_channels_)
      fail<NoSuchAudio>("{}: there is no channel {}: the track has {}", name(), *channel + 1, first_channels_);
  }

  std::size_t read(std::span<float> samples) override {
    std::size_t done = 0;
    while (done < samples.size() && !(ended_ && decoded_.empty())) {
      if (decoded_.empty()) {
        decode_packet();
      } else {
        done += take_decoded(samples.subspan(done));
      }
    }
    if (done == samples.size()) return done;
    demuxer_->check_complete(seconds_);
    if (damaged_packets_ > kHarmlessDamagedPackets && damaged_packets_ > kHarmlessDamagedShare * packets_) {
      fail("{}: damaged: {} of its {} audio packets cannot be decoded", name(), damaged_packets_, packets_);
    }
    return done;
  }

  std::string name() const override { return demuxer_->name(); }
  std::optional<double> expected_seconds() const override { return demuxer_->expected_seconds(); }
  std::string warning() const override { return ended_ ? demuxer_->length_warning(seconds_) : ""; }

 private:
  /// Silence is only counted, since a gap can last for hours.
  struct Stretch {
    std::size_t silence = 0;
    std::vector<float> samples;
    std::size_t taken = 0;
  };

  std::size_t take_decoded(std::span<float> samples) {
    Stretch& next = decoded_.front();
    const std::size_t silent = std::min(samples.size(), next.silence);
    std::fill_n(samples.begin(), silent, 0.F);
    next.silence -= silent;
    const std::size_t count = std::min(samples.size() - silent, next.samples.size() - next.taken);
    std::copy_n(next.samples.begin() + next.taken, count, samples.begin() + silent);
    next.taken += count;
    if (next.silence == 0 && next.taken == next.samples.size()) decoded_.pop_front();
    return silent + count;
  }

  void decode_packet() {
    ended_ = !demuxer_->read(*packet_);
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
    if (!ended_) return;
    resampler_.flush(decoded_.emplace_back().samples);
    if (!demuxer_->start_next_link()) return;
    ended_ = false;
    decoder_ = open_decoder(*demuxer_);
    clock_ = PlayerClock({.may_jump = true});
  }

  /// The silence before the frame. Without timestamps, that is the length of the packets that were lost before it.
  double gap_before_frame() {
    const double lost = std::exchange(lost_seconds_, 0);
    if (frame_->pts == AV_NOPTS_VALUE || !demuxer_->has_timestamps()) return frames_ > 0 ? lost : 0;
    return clock_.gap_before(frame_->pts * av_q2d(demuxer_->stream().time_base), seconds_, demuxer_->picture_time());
  }

  void append_frame() {
    const double gap = gap_before_frame();
    const double length = static_cast<double>(frame_->nb_samples) / frame_->sample_rate;
    if (frames_++ == 0) first_channels_ = frame_->ch_layout.nb_channels;
    // A sound card that runs fast gives more audio than its timestamps have room for, and a frame now and then makes
    // way. More than a clock's drift would be lost speech.
    constexpr double kMaxDrift = 0.001;
    if (length < -gap && dropped_seconds_ + length < kMaxDrift * seconds_) {
      dropped_seconds_ += length;
      return;
    }
    Stretch& stretch = decoded_.emplace_back(std::llround(std::max(gap, 0.0) * kSampleRate));
    resampler_.append(*frame_, stretch.samples);
    seconds_ += std::max(gap, 0.0) + length;
  }

  void note_damage() {
    constexpr double kLongestGap = 30;
    ++damaged_packets_;
    lost_seconds_ = std::min(lost_seconds_ + packet_->duration * av_q2d(demuxer_->stream().time_base), kLongestGap);
  }

  std::shared_ptr<ByteSource> bytes_;
  std::unique_ptr<Demuxer> demuxer_;
  Owned<AVCodecContext> decoder_;
  PlayerClock clock_;
  Resampler resampler_;
  Owned<AVPacket> packet_ = own(av_packet_alloc());
  Owned<AVFrame> frame_ = own(av_frame_alloc());
  std::deque<Stretch> decoded_;
  bool ended_ = false;
  double seconds_ = 0;
  double lost_seconds_ = 0;
  double dropped_seconds_ = 0;
  int first_channels_ = 0;
  std::int64_t frames_ = 0;
  std::int64_t packets_ = 0;
  std::int64_t damaged_packets_ = 0;
};

}  // namespace

std::unique_ptr<AudioSource> decode_track(std::shared_ptr<ByteSource> bytes, std::unique_ptr<Demuxer> demuxer,
                                          std::optional<int> channel) {
  return std::make_unique<TrackDecoder>(std::move(bytes), std::move(demuxer), channel);
}

}  // namespace hearth::media
