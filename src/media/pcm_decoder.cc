#include "media/pcm_decoder.h"

#include <array>

#include "base/fail.h"
#include "media/container_header.h"
#include "media/resampler.h"

namespace hearth::media {
namespace {

void check(int status) {
  if (status < 0) fail("cannot decode raw audio: {}", ffmpeg_message(status));
}

AVCodecID codec_of(const PcmFormat& format) {
  if (format.coding == PcmFormat::Coding::mu_law) return AV_CODEC_ID_PCM_MULAW;
  if (format.coding == PcmFormat::Coding::a_law) return AV_CODEC_ID_PCM_ALAW;
  return std::array{AV_CODEC_ID_PCM_U8, AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S24LE, AV_CODEC_ID_PCM_S32LE}.at(
      format.width - 1);
}

Owned<AVCodecContext> open_decoder(const PcmFormat& format) {
  const AVCodec* codec = avcodec_find_decoder(codec_of(format));
  Owned<AVCodecContext> decoder = own(avcodec_alloc_context3(codec));
  decoder->sample_rate = format.rate;
  decoder->ch_layout = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = format.channels};
  check(avcodec_open2(decoder.get(), codec, nullptr));
  return decoder;
}

}  // namespace

PcmStart find_pcm_start(std::string_view head, std::string_view name) {
  const std::optional<WavHeader> wav = wav_header(head);
  if (wav && wav->coding == WavHeader::kIntegers && wav->bits % 8 == 0 && wav->bits >= 8 && wav->bits <= 32 &&
      wav->channels >= 1 && wav->channels <= kMaxPcmChannels && wav->rate >= kMinPcmRate && wav->rate <= kMaxPcmRate) {
    return {wav->data_start, {wav->rate, wav->bits / 8, wav->channels}};
  }
  silence_ffmpeg();
  std::vector<unsigned char> padded(head.begin(), head.end());
  padded.resize(head.size() + AVPROBE_PADDING_SIZE);
  const AVProbeData probe{"", padded.data(), static_cast<int>(head.size())};
  int score = 0;
  const AVInputFormat* kind = av_probe_input_format3(&probe, /*is_opened=*/1, &score);
  // A tag can be longer than the head, and hide what follows it. Samples now and then reach a lower score by chance.
  const bool has_tag = head.starts_with("ID3");
  if (!has_tag && (kind == nullptr || score <= AVPROBE_SCORE_EXTENSION)) return {};
  fail("{}: is {}, but live audio must be raw samples or a WAV file of integers", name, has_tag ? "mp3" : kind->name);
}

struct PcmDecoder::State {
  PcmFormat format;
  Owned<AVCodecContext> decoder;
  Resampler resampler{"the audio", Resampler::Channels::microphones};
  /// Less than one sample of each channel.
  std::string unfinished;
};

PcmDecoder::PcmDecoder() : state_(std::make_unique<State>()) {}
PcmDecoder::~PcmDecoder() = default;

std::vector<float> PcmDecoder::decode(std::string_view bytes, const PcmFormat& format) {
  auto& [last_format, decoder, resampler, held] = *state_;
  if (!decoder || format != last_format) {
    decoder = open_decoder(format);
    last_format = format;
    held.clear();
  }
  held += bytes;
  const int size = static_cast<int>(held.size() - held.size() % (format.width * format.channels));
  std::vector<float> samples;
  if (size == 0) return samples;
  const Owned<AVPacket> packet = own(av_packet_alloc());
  const Owned<AVFrame> frame = own(av_frame_alloc());
  check(av_new_packet(packet.get(), size));
  held.copy(reinterpret_cast<char*>(packet->data), size);
  held.erase(0, size);
  check(avcodec_send_packet(decoder.get(), packet.get()));
  while (avcodec_receive_frame(decoder.get(), frame.get()) == 0) resampler.append(*frame, samples);
  return samples;
}

void PcmDecoder::decode_in_pieces(std::string_view bytes, const PcmFormat& format,
                                  const std::function<void(std::span<const float>)>& take) {
  constexpr std::size_t kPieceBytes = 32 << 10;
  for (std::size_t at = 0; at < bytes.size(); at += kPieceBytes) take(decode(bytes.substr(at, kPieceBytes), format));
}

std::vector<float> PcmDecoder::flush() {
  std::vector<float> samples;
  state_->resampler.flush(samples);
  state_->unfinished.clear();
  return samples;
}

}  // namespace hearth::media
