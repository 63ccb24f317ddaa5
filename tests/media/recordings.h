#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numbers>
#include <string>
#include <vector>

#include "base/fail.h"
#include "media/audio_file.h"
#include "media/ffmpeg.h"
#include "support/files.h"

namespace hearth::testing {

inline std::string contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::vector<float> decode(const std::filesystem::path& path) {
  const auto source = media::open_audio_file(path);
  std::vector<float> samples;
  std::vector<float> block(1000);
  do {
    block.resize(source->read(block));
    samples.insert(samples.end(), block.begin(), block.end());
  } while (block.size() == 1000);
  return samples;
}

/// A WAV file of interleaved floats that names no channel layout.
inline std::string float_wav(const std::vector<float>& samples, int channels = 1, int rate = media::kSampleRate) {
  const auto number = [](std::size_t value, int size) {
    std::string bytes;
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
    return bytes;
  };
  const std::string data(reinterpret_cast<const char*>(samples.data()), samples.size() * 4);
  return "RIFF" + number(36 + data.size(), 4) + "WAVEfmt " + number(16, 4) + number(3, 2) + number(channels, 2) +
         number(rate, 4) + number(rate * channels * 4, 4) + number(channels * 4, 2) + number(32, 2) + "data" +
         number(data.size(), 4) + data;
}

struct Encoding {
  /// Its extension chooses the container.
  std::string name;
  std::string encoder;
  int rate = media::kSampleRate;
  int channels = 1;
  /// For the container, as "key=value".
  std::string options;
};

/// The bytes of a file with 10 s of a 440 Hz tone at half of full scale in every channel.
inline std::string encoded_tone(const Encoding& encoding) {
  const auto check = [&](int status) {
    if (status < 0) fail("cannot write {}: {}", encoding.name, media::ffmpeg_message(status));
  };
  av_log_set_level(AV_LOG_QUIET);
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / encoding.name;
  AVFormatContext* format = nullptr;
  check(avformat_alloc_output_context2(&format, nullptr, nullptr, path.c_str()));
  check(av_opt_set_from_string(format->priv_data, encoding.options.c_str(), nullptr, "=", ":"));

  const AVCodec* codec = avcodec_find_encoder_by_name(encoding.encoder.c_str());
  const auto encoder = media::own(avcodec_alloc_context3(codec));
  encoder->sample_rate = encoding.rate;
  encoder->sample_fmt =
      encoding.encoder == "flac" || encoding.encoder.starts_with("pcm") ? AV_SAMPLE_FMT_S16 : AV_SAMPLE_FMT_FLTP;
  av_channel_layout_default(&encoder->ch_layout, encoding.channels);
  if ((format->oformat->flags & AVFMT_GLOBALHEADER) != 0) encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check(avcodec_open2(encoder.get(), codec, nullptr));
  AVStream* stream = avformat_new_stream(format, nullptr);
  check(avcodec_parameters_from_context(stream->codecpar, encoder.get()));
  check(avio_open(&format->pb, path.c_str(), AVIO_FLAG_WRITE));
  check(avformat_write_header(format, nullptr));

  const auto packet = media::own(av_packet_alloc());
  const auto send = [&](const AVFrame* frame) {
    check(avcodec_send_frame(encoder.get(), frame));
    while (avcodec_receive_packet(encoder.get(), packet.get()) == 0) {
      av_packet_rescale_ts(packet.get(), {1, encoding.rate}, stream->time_base);
      check(av_interleaved_write_frame(format, packet.get()));
    }
  };
  const int step = encoder->frame_size > 0 ? encoder->frame_size : 1024;
  for (int time = 0; time < 10 * encoding.rate; time += step) {
    const auto frame = media::own(av_frame_alloc());
    frame->pts = time;
    frame->nb_samples = std::min(step, 10 * encoding.rate - time);
    frame->format = encoder->sample_fmt;
    frame->ch_layout = encoder->ch_layout;
    check(av_frame_get_buffer(frame.get(), 0));
    for (int i = 0; i < frame->nb_samples; ++i) {
      const double value = 0.5 * std::sin(2 * std::numbers::pi * 440 * (time + i) / encoding.rate);
      for (int channel = 0; channel < encoding.channels; ++channel) {
        if (encoder->sample_fmt == AV_SAMPLE_FMT_S16) {
          reinterpret_cast<std::int16_t*>(frame->data[0])[i * encoding.channels + channel] = value * 32767;
        } else {
          reinterpret_cast<float*>(frame->data[channel])[i] = value;
        }
      }
    }
    send(frame.get());
  }
  send(nullptr);
  check(av_write_trailer(format));
  check(avio_closep(&format->pb));
  avformat_free_context(format);
  return contents(path);
}

}  // namespace hearth::testing
