#include "media/demuxer.h"

#include <algorithm>
#include <span>

#include "base/fail.h"
#include "media/container_header.h"

namespace hearth::media {
namespace {

// Writers get lengths wrong by a header's size, and encoders add a few frames of delay and padding.
constexpr std::uint64_t kSlackBytes = 1024;
constexpr double kSlackSeconds = 0.3;

constexpr int kMaxErrorsInARow = 100;

int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); }

}  // namespace

Demuxer::Demuxer(OpenFile file) : input_(std::move(file)) {
  silence_ffmpeg();
  open_container();

  // Read now, because avformat_find_stream_info() fills in missing durations with estimates.
  if (is_format("flac,mp3") && format_->nb_streams > 0 && format_->streams[0]->duration > 0) {
    stated_seconds_ = format_->streams[0]->duration * av_q2d(format_->streams[0]->time_base);
  }
  const int status = avformat_find_stream_info(format_.get(), nullptr);
  input_.check_reads();

  const int best = av_find_best_stream(format_.get(), AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
  if (best < 0) {
    const auto is_audio = [](const AVStream* stream) { return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO; };
    // "tty" is FFmpeg's reading of a text file as a video.
    if (status < 0 || is_format("tty") ||
        std::ranges::any_of(std::span(format_->streams, format_->nb_streams), is_audio)) {
      fail_unreadable();
    }
    fail("{}: has no audio stream", name());
  }
  stream_ = format_->streams[best];
  for (AVStream* other : std::span(format_->streams, format_->nb_streams)) {
    if (other != stream_) other->discard = AVDISCARD_ALL;
  }
}

void Demuxer::open_container() {
  // Only the extension tells formats without a header apart, such as .gsm and .g722.
  const std::string hint = "input" + std::filesystem::path(name()).extension().string();
  probe_score_ = av_probe_input_buffer2(input_.io(), &kind_, hint.c_str(), nullptr, 0, 0);
  if (probe_score_ < 0) fail_unreadable();
  if (is_format("concat,hls,dash,imf,sdp")) fail("{}: is a playlist, not a recording", name());

  // Demuxers reach other files and URLs either through io_open or through a protocol.
  Owned<AVFormatContext> unopened = own(avformat_alloc_context());
  unopened->pb = input_.io();
  unopened->io_open = refuse_to_open;
  if (av_opt_set(unopened.get(), "protocol_whitelist", "none", 0) < 0) throw std::bad_alloc();

  // FFmpeg would take a streamed WAV's made-up length at its word, and stop after 2 GiB.
  AVDictionary* options = nullptr;
  if (is_format("wav") && !stated_size(input_.head())) av_dict_set(&options, "ignore_length", "1", 0);
  AVFormatContext* format = unopened.release();  // A failed open frees it.
  const int status = avformat_open_input(&format, hint.c_str(), kind_, &options);
  av_dict_free(&options);
  if (status < 0) fail_unreadable();
  format_.reset(format);
}

bool Demuxer::is_format(const char* names) const {
  const std::string aliases = kind_->name;
  return av_match_name(aliases.substr(0, aliases.find(',')).c_str(), names) != 0;
}

std::optional<double> Demuxer::expected_seconds() const {
  if (stated_seconds_) return stated_seconds_;
  // In a pipe, the duration may be that of the first fragment alone.
  if (input_.io()->seekable == 0 || format_->duration <= 0) return std::nullopt;
  return static_cast<double>(format_->duration) / AV_TIME_BASE;
}

bool Demuxer::read(AVPacket& packet) {
  for (int errors = 0;;) {
    av_packet_unref(&packet);
    const int status = av_read_frame(format_.get(), &packet);
    input_.check_reads();
    if (status >= 0 && packet.stream_index == stream_->index && packet.size > 0) break;
    if (status == AVERROR_EOF) return false;
    if (status < 0 && ++errors == kMaxErrorsInARow) {
      if (avio_feof(input_.io()) == 0) stuck_on_ = status;
      return false;
    }
  }
  packet_bytes_ += packet.size;
  if (packet.pts != AV_NOPTS_VALUE) {
    last_packet_end_ = (static_cast<double>(packet.pts) + packet.duration) * av_q2d(stream_->time_base);
  }
  return true;
}

bool Demuxer::lacks_bytes() const {
  std::optional<std::uint64_t> needed = stated_size(input_.head());
  if (is_format("mov")) {
    const AVIndexEntry* last = avformat_index_get_entry(stream_, avformat_index_get_entries_count(stream_) - 1);
    if (last != nullptr) needed = last->pos + last->size;
  }
  return needed && input_.size() && *needed > *input_.size() + kSlackBytes;
}

bool Demuxer::lacks_time(double seconds) const {
  if (!stated_seconds_) return false;
  // Frames lost to damage are not a missing end. FLAC numbers its frames; in an MP3 the bytes show that they were
  // there.
  double reached = std::max(seconds, last_packet_end_);
  if (is_format("mp3") && stream_->codecpar->bit_rate > 0) {
    reached = std::max(reached, 8.0 * packet_bytes_ / stream_->codecpar->bit_rate);
  }
  return reached < *stated_seconds_ - kSlackSeconds;
}

void Demuxer::check_complete(double seconds) const {
  if (lacks_time(seconds)) {
    fail("{}: truncated: the audio ends at {:.2f} s, but its header says {:.2f} s", name(), seconds, *stated_seconds_);
  }
  if (lacks_bytes()) fail("{}: truncated: the audio ends at {:.2f} s, but its header promises more", name(), seconds);
  if (stuck_on_ != 0) fail("{}: damaged: cannot read past {:.2f} s: {}", name(), seconds, ffmpeg_message(stuck_on_));
}

void Demuxer::fail_unreadable() const {
  input_.check_reads();
  // A low score is a guess from the extension.
  if (probe_score_ <= AVPROBE_SCORE_EXTENSION || is_format("tty")) fail("{}: not an audio or video file", name());
  fail("{}: holds no readable audio: it is empty, truncated or damaged", name());
}

}  // namespace hearth::media
