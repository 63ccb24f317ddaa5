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

std::string tag_of(const AVStream& stream, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(stream.metadata, key, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

}  // namespace

Demuxer::Demuxer(ByteSource& source) : source_(source), input_(source) {
  silence_ffmpeg();
  open_container();
  // Read now, because avformat_find_stream_info() fills in missing durations with estimates.
  if (is_format("flac,mp3") && format_->nb_streams > 0 && format_->streams[0]->duration > 0) {
    stated_seconds_ = format_->streams[0]->duration * av_q2d(format_->streams[0]->time_base);
  }
  find_tracks();
}

void Demuxer::find_tracks() {
  const int status = avformat_find_stream_info(format_.get(), nullptr);
  // In FLV and in MPEG's program stream, a track exists only from its first packet on.
  while (audio_streams().empty() && (format_->ctx_flags & AVFMTCTX_NOHEADER) != 0) {
    first_packet_ = own(av_packet_alloc());
    if (av_read_frame(format_.get(), first_packet_.get()) < 0) break;
  }
  source_.check_reads();
  if (!audio_streams().empty()) return;
  // "tty" is FFmpeg's reading of a text file as a video.
  if (status < 0 || is_format("tty")) fail_unreadable();
  fail("{}: has no audio stream", name());
}

std::vector<AVStream*> Demuxer::audio_streams() const {
  std::vector<AVStream*> streams;
  std::ranges::copy_if(std::span(format_->streams, format_->nb_streams), std::back_inserter(streams),
                       [](const AVStream* stream) { return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO; });
  return streams;
}

std::vector<Track> Demuxer::tracks() const {
  std::vector<Track> tracks;
  for (const AVStream* stream : audio_streams()) {
    const std::string language = tag_of(*stream, "language");
    tracks.push_back(
        {.language = language == "und" ? "" : language,
         .title = tag_of(*stream, "title"),
         .codec = avcodec_get_name(stream->codecpar->codec_id),
         .channels = stream->codecpar->ch_layout.nb_channels,
         .rate = stream->codecpar->sample_rate,
         .is_default = (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
         .is_secondary = (stream->disposition & (AV_DISPOSITION_COMMENT | AV_DISPOSITION_VISUAL_IMPAIRED)) != 0});
  }
  return tracks;
}

void Demuxer::select(int track) {
  const std::vector<AVStream*> streams = audio_streams();
  track_ = track;
  stream_ = streams[std::min<std::size_t>(track, streams.size() - 1)];
  picture_ = nullptr;
  for (AVStream* other : std::span(format_->streams, format_->nb_streams)) {
    if (picture_ == nullptr && clock().may_jump && other->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) picture_ = other;
    if (other != stream_ && other != picture_) other->discard = AVDISCARD_ALL;
  }
}

bool Demuxer::start_next_link() {
  if (!input_.has_next_link()) return false;
  format_.reset();
  input_.start_next_link();
  kind_ = nullptr;
  open_container();
  find_tracks();
  select(track_);
  return true;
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
  if (is_format("wav") && (input_.overrides_length() || !stated_size(source_.head())))
    av_dict_set(&options, "ignore_length", "1", 0);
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

PlayerClock::Container Demuxer::clock() const {
  PlayerClock::Container container{.may_jump = (kind_->flags & AVFMT_TS_DISCONT) != 0};
  if (format_->start_time != AV_NOPTS_VALUE) container.start = static_cast<double>(format_->start_time) / AV_TIME_BASE;
  if (format_->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE) container.duration = expected_seconds();
  return container;
}

void Demuxer::note_picture(const AVPacket& packet) {
  constexpr double kLongestStill = 10;
  if (picture_ == nullptr || packet.stream_index != picture_->index || packet.dts == AV_NOPTS_VALUE) return;
  const double time = packet.dts * av_q2d(picture_->time_base);
  const double step = time - last_picture_.value_or(time);
  if (step > 0 && step < kLongestStill) picture_time_ += step;
  last_picture_ = time;
}

bool Demuxer::read(AVPacket& packet) {
  for (int errors = 0;;) {
    av_packet_unref(&packet);
    const Owned<AVPacket> held = std::move(first_packet_);
    if (held) av_packet_move_ref(&packet, held.get());
    const int status = held ? 0 : av_read_frame(format_.get(), &packet);
    source_.check_reads();
    if (status >= 0 && packet.stream_index == stream_->index && packet.size > 0) break;
    if (status >= 0) note_picture(packet);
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
  std::optional<std::uint64_t> needed = stated_size(source_.head());
  if (is_format("mov")) {
    const AVIndexEntry* last = avformat_index_get_entry(stream_, avformat_index_get_entries_count(stream_) - 1);
    if (last != nullptr) needed = last->pos + last->size;
  }
  return needed && source_.size() && *needed > *source_.size() + kSlackBytes;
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

std::string Demuxer::length_warning(double seconds) const {
  if (input_.has_stale_length())
    return std::format("its header states too short a length, as after a recorder's crash; all {:.1f} s were read",
                       seconds);
  const std::optional<std::uint64_t> stated = stated_size(source_.head());
  if (!is_format("aiff") || !stated || !source_.is_seekable() || is_trailer(source_.read(*stated, kTrailerProbeBytes)))
    return "";
  return std::format("its header says that it ends at {:.1f} s, but the file goes on; the rest was not read", seconds);
}

void Demuxer::fail_unreadable() const {
  source_.check_reads();
  // A low score is a guess from the extension.
  if (probe_score_ <= AVPROBE_SCORE_EXTENSION || is_format("tty")) fail("{}: not an audio or video file", name());
  fail("{}: holds no readable audio: it is empty, truncated or damaged", name());
}

}  // namespace hearth::media
