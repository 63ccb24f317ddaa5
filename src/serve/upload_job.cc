#include "serve/upload_job.h"

#include <cmath>

#include "media/audio_excerpt.h"
#include "media/pcm_decoder.h"
#include "speech/recording/file_transcription.h"
#include "speech/recording/track_choice.h"

namespace hearth::serve {
namespace {

/// A failure to decode is the client's fault.
template <typename Decode>
auto decoding(const Decode& decode) try {
  return decode();
} catch (const media::NoSuchAudio&) {
  throw;
} catch (const Error& error) {
  refuse({400, "invalid_audio", "file"}, "{}", error.what());
}

/// Gets the seconds that have been read, and throws to stop.
using ReadCheck = std::function<void(double)>;

class UploadedAudio final : public media::AudioSource {
 public:
  UploadedAudio(std::unique_ptr<media::AudioSource> source, ReadCheck check)
      : source_(std::move(source)), check_(std::move(check)) {}

  std::size_t read(std::span<float> samples) override {
    const std::size_t count = decoding([&] { return source_->read(samples); });
    check_(static_cast<double>(total_ += count) / media::kSampleRate);
    return count;
  }
  std::string name() const override { return source_->name(); }
  std::optional<double> expected_seconds() const override { return source_->expected_seconds(); }
  std::string warning() const override { return source_->warning(); }

 private:
  std::unique_ptr<media::AudioSource> source_;
  ReadCheck check_;
  std::uint64_t total_ = 0;
};

class UploadedFile final : public media::AudioFile {
 public:
  UploadedFile(media::OpenFile file, ReadCheck check) : AudioFile(std::move(file)), check_(std::move(check)) {}

  std::unique_ptr<media::AudioSource> open(const media::AudioChoice& choice) override {
    return std::make_unique<UploadedAudio>(decoding([&] { return AudioFile::open(choice); }), check_);
  }

 private:
  ReadCheck check_;
};

}  // namespace

UploadJob::UploadJob(Core& core, HttpRequest& request)
    : core_(core), request_(request), place_(core), form_(read_form(request, core.settings.max_upload_bytes)) {
  if (!form_.file) refuse({400, "missing_required_parameter", "file"}, "the form has no 'file'");
}

void UploadJob::prepare(const Model& model, TranscribeOptions options) try {
  options.track = fields().text("track").value_or("");
  options.channel = fields().integer("channel", 1, media::kMaxPcmChannels).value_or(0);
  options.should_cancel = request_.has_left();
  const auto check = [this, has_left = options.should_cancel](double seconds) {
    if (has_left()) throw Cancelled();
    // A file may lie about its length.
    transcription_->check_length(seconds);
  };
  file_ = decoding([&] { return std::make_unique<UploadedFile>(std::move(*form_.file), check); });
  // A file without readable audio must not start a download.
  const std::vector<int> named = speech::named_tracks(*file_, options);
  file_->open({named.empty() ? speech::tracks_by_preference(*file_, options)[0] : named[0]});
  const double excerpt_end = options.duration > 0 ? options.offset + options.duration : HUGE_VAL;
  transcription_.emplace(core_, model, std::move(options), request_.record);
  transcription_->check_length(std::min(file_->expected_seconds().value_or(0), excerpt_end));
} catch (const media::NoSuchAudio& error) {
  refuse({400, "invalid_value", "track"}, "{}", error.what());
}

Transcript UploadJob::run(std::function<void(const Segment&)> on_segment) try {
  const TranscribeOptions options = transcription_->options(std::move(on_segment));
  return transcription_->finish(
      [&] { return speech::transcribe_file(transcription_->recognizer(), *file_, options, WorkClass::interactive); });
} catch (const media::OffsetPastEnd& error) {
  refuse({.code = "invalid_value"}, "{}", error.what());
} catch (const media::NoSuchAudio& error) {
  refuse({400, "invalid_value", "file"}, "{}", error.what());
}

}  // namespace hearth::serve
